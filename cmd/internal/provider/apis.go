package provider

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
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
	newResponse              func() response
}

type response interface{ reply() Reply }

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
		newResponse: func() response { return &openAIResponse{} },
	},
	"anthropic-api": {
		endpoint: func() string { return baseURL("ANTHROPIC_BASE_URL", "https://api.anthropic.com") + "/v1/messages" },
		path:     "/v1/messages", keyVariable: "ANTHROPIC_API_KEY", model: "claude-sonnet-5-6",
		header: http.Header{"Anthropic-Version": {"2026-10-21"}},
		request: func(c Config, system, task string) object {
			return object{"model": c.Model, "max_tokens": anthropicMaxTokens, "system": system, "messages": []object{{"role": "user", "content": task}}}
		},
		newResponse: func() response { return &anthropicResponse{} },
	},
	"ollama-api": {
		endpoint: func() string { return ollamaBase() + "/api/chat" }, path: "/api/chat",
		request: func(c Config, system, task string) object {
			return object{"model": c.Model, "stream": false, "messages": []object{{"role": "system", "content": system}, {"role": "user", "content": task}}}
		},
		newResponse: func() response { return &ollamaResponse{} },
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

// content has the fields of answers and refusals, which other kinds of block lack.
type content []struct{ Text, Refusal string }

func (c content) String() string {
	var text strings.Builder
	for _, part := range c {
		text.WriteString(part.Text + part.Refusal)
	}
	return text.String()
}

type openAIResponse struct {
	ID            *string
	Model, Status string
	Usage         object
	Output        []struct {
		Type    string
		Content content
	}
}

func (r *openAIResponse) reply() Reply {
	var messages []string
	for _, item := range r.Output {
		if item.Type == "message" { // reasoning has text too
			messages = append(messages, item.Content.String())
		}
	}
	return Reply{Text: strings.Join(messages, "\n"), Model: r.Model, ID: r.ID, Usage: r.Usage, Truncated: r.Status == "incomplete"}
}

type anthropicResponse struct {
	ID         *string
	Model      string
	Usage      object
	Content    content
	StopReason string `json:"stop_reason"`
}

func (r *anthropicResponse) reply() Reply {
	stopped := r.StopReason == "max_tokens" || r.StopReason == "model_context_window_exceeded" || r.StopReason == "refusal"
	return Reply{Text: r.Content.String(), Model: r.Model, ID: r.ID, Usage: r.Usage, Truncated: stopped}
}

type ollamaResponse struct {
	Model           string
	Message         struct{ Content string }
	DoneReason      string `json:"done_reason"`
	PromptEvalCount int    `json:"prompt_eval_count"`
	EvalCount       int    `json:"eval_count"`
}

func (r *ollamaResponse) reply() Reply {
	usage := object{"prompt_eval_count": r.PromptEvalCount, "eval_count": r.EvalCount}
	return Reply{Text: r.Message.Content, Model: r.Model, Usage: usage, Truncated: r.DoneReason == "length"}
}
