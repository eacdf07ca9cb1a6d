package report

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"agentidem/assertions"
)

var (
	commandData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// Annotations writes the commands with which GitHub Actions shows each cause
// on its line of the spec. Files are named from root, the checkout's folder.
func (r *Report) Annotations(w io.Writer, root string) error {
	const most = 10 // of each level: GitHub shows no more for one step
	written := map[string]int{}
	for _, c := range slices.SortedStableFunc(slices.Values(r.causes()), worstFirst) {
		level := "error"
		if c.label == assertions.Inconclusive && r.AllowInconclusive {
			level = "warning"
		}
		if c.label == expected || written[level] == most {
			continue
		}
		written[level]++
		properties := "title=" + commandProperty.Replace(Printable(strings.ToUpper(c.label)+" "+title(c.suite)))
		if file, line := c.position(); file != "" {
			properties = fmt.Sprintf("file=%s,line=%d,%s", commandProperty.Replace(Printable(relativeTo(root, file))), max(line, 1), properties)
		}
		message := inPlainText(func(p *printer) {
			p.headline(c.finding)
			p.body(r, c)
		})
		if _, err := fmt.Fprintf(w, "::%s %s::%s\n", level, properties, commandData.Replace(clip(strings.TrimSpace(message), 4000))); err != nil {
			return err
		}
	}
	return nil
}

func relativeTo(root, file string) string {
	absolute, _ := filepath.Abs(file)
	if relative, err := filepath.Rel(root, absolute); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return file
}
