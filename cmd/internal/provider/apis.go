package provider

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
)

type object = map[string]any

// An api is what differs between the providers' HTTP interfaces.
type api struct {
	// endpoint is the URL that the provider's own SDK would use.
	endpoint                 func() string
	path, keyVariable, model string
	header                   http.Header
	request                  func(c Config, system, task string) object
}

// Anthropic requires a limit on the answer.
const anthropicMaxTokens = 8192

var apis = map[string]*api{
	"openai-api": {
		endpoint: func() string { return baseURL("OPENAI_BASE_URL", "https://api.openai.com/v1") + "/responses" },
		path:     "/v1/responses", keyVariable: "OPENAI_API_KEY", model: "gpt-5.5",
		request: func(c Config, system, task string) object {
			body := object{"model": c.Model, "instructions": system, "input": task}
			if c.PreviousResponseID != "" {
				body["previous_response_id"] = c.PreviousResponseID
			}
			return body
		},
	},
	"anthropic-api": {
		endpoint: func() string { return baseURL("ANTHROPIC_BASE_URL", "https://api.anthropic.com") + "/v1/messages" },
		path:     "/v1/messages", keyVariable: "ANTHROPIC_API_KEY", model: "claude-sonnet-5-6",
		header: http.Header{"Anthropic-Version": {"2026-10-21"}},
		request: func(c Config, system, task string) object {
			return object{"model": c.Model, "max_tokens": anthropicMaxTokens, "system": system, "messages": []object{{"role": "user", "content": task}}}
		},
	},
	"ollama-api": {
		endpoint: func() string { return ollamaBase() + "/api/chat" }, path: "/api/chat",
		request: func(c Config, system, task string) object {
			return object{"model": c.Model, "stream": false, "messages": []object{{"role": "system", "content": system}, {"role": "user", "content": task}}}
		},
	},
}

func baseURL(variable, fallback string) string {
	return strings.TrimSuffix(cmp.Or(strings.TrimSpace(os.Getenv(variable)), fallback), "/")
}

// ollamaBase reads OLLAMA_HOST, which may lack both the scheme and the port.
func ollamaBase() string {
	given := baseURL("OLLAMA_HOST", "127.0.0.1")
	base, err := url.Parse("http://" + given)
	if err != nil || strings.Contains(given, "://") {
		return given
	}
	if base.Port() == "" {
		base.Host += ":11434"
	}
	return base.String()
}

// A response has the fields of all three APIs, no two of which clash.
type response struct {
	ID    *string
	Model string
	Usage object
	// OpenAI
	Status string
	Output []struct {
		Type    string
		Content content
	}
	// Anthropic
	Content    content
	StopReason string `json:"stop_reason"`
	// Ollama
	Message         struct{ Content string }
	DoneReason      string `json:"done_reason"`
	PromptEvalCount int    `json:"prompt_eval_count"`
	EvalCount       int    `json:"eval_count"`
}

// content has the fields of answers and refusals, which other kinds of block lack.
type content []struct{ Text, Refusal string }

func (c content) String() string {
	var text strings.Builder
	for _, part := range c {
		text.WriteString(part.Text + part.Refusal)
	}
	return text.String()
}

func (r *response) reply() Reply {
	var messages []string
	for _, item := range r.Output {
		if item.Type == "message" { // reasoning has text too
			messages = append(messages, item.Content.String())
		}
	}
	if r.EvalCount > 0 {
		r.Usage = object{"prompt_eval_count": r.PromptEvalCount, "eval_count": r.EvalCount}
	}
	cutShort := []string{"incomplete", "max_tokens", "model_context_window_exceeded", "refusal", "length"}
	return Reply{
		Text: cmp.Or(strings.Join(messages, "\n"), r.Content.String(), r.Message.Content), Model: r.Model, ID: r.ID, Usage: r.Usage,
		Truncated: slices.Contains(cutShort, cmp.Or(r.Status, r.StopReason, r.DoneReason)),
	}
}
