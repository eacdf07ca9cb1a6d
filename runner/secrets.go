package runner

import (
	"errors"

	"agentidem/runner/internal/redact"
	"agentidem/spec"
)

func nameSecrets(secrets *redact.Redactor, scenario *spec.Scenario, scope *spec.Scope) error {
	var errs []error
	for _, template := range scenario.Secrets {
		secret, err := template.Text(scope)
		secrets.Named(secret)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// withoutSecrets redacts an error that reaches the report by another way than a trace.
func (s *suite) withoutSecrets(err error, scope *spec.Scope) error {
	if err == nil {
		return nil
	}
	secrets := redact.New(nil)
	_ = nameSecrets(secrets, s.scenario, scope) // one that has no value yet cannot have been printed
	return errors.New(secrets.Text(err.Error()))
}
