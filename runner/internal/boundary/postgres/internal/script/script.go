// Package script splits a file of SQL into statements, as psql does, so that
// each runs by itself and an error can name its line.
package script

import (
	"fmt"
	"slices"
	"strings"
)

// Statement is one statement of a file.
type Statement struct {
	Text string
	// Line is where Text begins, from 1.
	Line int
	// Words are its first few words, in lower case.
	Words []string
	// Copies is true for COPY … FROM stdin, whose rows are Data.
	Copies bool
	Data   string
}

// Begins reports whether the statement starts with these lower-case words.
func (s Statement) Begins(words ...string) bool {
	return len(s.Words) >= len(words) && slices.Equal(s.Words[:len(words)], words)
}

// Error is a line that no server would understand.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Message) }

const keptWords = 4

type splitter struct {
	text       string
	at, line   int
	statements []Statement

	current  Statement
	start    int // of current, or -1 between statements
	lastWord string
	parens   int
	blocks   int // open BEGIN ATOMIC and, within one, CASE
}

// Split returns a file's statements. A quote that is never closed runs to the
// end of the file, for the server to report.
func Split(text string) ([]Statement, error) {
	s := &splitter{text: strings.ReplaceAll(text, "\r\n", "\n"), line: 1, start: -1}
	for s.at < len(s.text) {
		rest := s.text[s.at:]
		switch {
		case rest[0] <= ' ':
			s.advance(1)
		case strings.HasPrefix(rest, "--"):
			s.advance(lineComment(rest))
		case strings.HasPrefix(rest, "/*"):
			length, closed := comment(rest)
			if !closed {
				return nil, &Error{s.line, "this comment is never closed: end it with */"}
			}
			s.advance(length)
		case rest[0] == '\\':
			if err := s.skipCommand(rest[:through(rest, "\n")]); err != nil {
				return nil, err
			}
		case rest[0] == ';' && s.parens == 0 && s.blocks == 0:
			if s.current.Copies && !isBlank(rest[1:through(rest, "\n")]) {
				return nil, &Error{s.line, "the rows of COPY begin on the next line: move what follows it to after them"}
			}
			s.finish()
		default:
			s.token(rest)
		}
	}
	s.finish()
	return s.statements, nil
}

func (s *splitter) advance(length int) {
	s.line += strings.Count(s.text[s.at:s.at+length], "\n")
	s.at += length
}

// skipCommand passes over the psql commands that pg_dump writes or that change no data.
func (s *splitter) skipCommand(line string) error {
	name := strings.Fields(line)[0]
	if !slices.Contains([]string{`\restrict`, `\unrestrict`, `\echo`, `\timing`}, name) && !strings.HasPrefix(line, `\set ON_ERROR_STOP`) {
		return &Error{s.line, fmt.Sprintf("%s is a command of psql, not SQL: remove it, or run psql in setup", name)}
	}
	s.advance(len(line))
	return nil
}

func (s *splitter) token(rest string) {
	if s.start < 0 {
		s.start, s.current.Line = s.at, s.line
	}
	length := 1
	switch first := rest[0]; {
	case first == '\'' || first == '"':
		length = quoted(rest, false)
	case (first == 'e' || first == 'E') && strings.HasPrefix(rest[1:], "'"):
		length += quoted(rest[1:], true)
	case first == '$':
		if tag := dollarTag(rest); tag != "" {
			length = len(tag) + through(rest[len(tag):], tag)
		}
	case first == '(':
		s.parens++
	case first == ')':
		s.parens = max(s.parens-1, 0)
	case inWord(first):
		for length < len(rest) && (inWord(rest[length]) || rest[length] == '$') {
			length++
		}
		s.word(strings.ToLower(rest[:length]))
	}
	s.advance(length)
}

func (s *splitter) word(word string) {
	if len(s.current.Words) < keptWords {
		s.current.Words = append(s.current.Words, word)
	}
	switch {
	case word == "atomic" && s.lastWord == "begin", word == "case" && s.blocks > 0:
		s.blocks++
	case word == "end" && s.blocks > 0:
		s.blocks--
	case word == "stdin" && s.lastWord == "from" && s.current.Begins("copy"):
		s.current.Copies = true
	}
	s.lastWord = word
}

// finish ends the statement at a semicolon or at the end of the file.
func (s *splitter) finish() {
	statement, start, end := s.current, s.start, s.at
	s.current, s.start, s.lastWord = Statement{}, -1, ""
	s.at = min(s.at+1, len(s.text))
	if statement.Copies {
		statement.Data = s.copyData()
	}
	if start >= 0 {
		statement.Text = s.text[start:end]
		s.statements = append(s.statements, statement)
	}
}

func (s *splitter) copyData() string {
	s.advance(through(s.text[s.at:], "\n"))
	start := s.at
	for line := range strings.Lines(s.text[start:]) {
		end := s.at
		s.advance(len(line))
		if strings.TrimSuffix(line, "\n") == `\.` {
			return s.text[start:end]
		}
	}
	return s.text[start:]
}

func isBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || strings.HasPrefix(line, "--")
}

func inWord(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// dollarTag returns the $$ or $name$ that text begins with, if any. $1 is a parameter.
func dollarTag(text string) string {
	end := 1
	for end < len(text) && inWord(text[end]) {
		end++
	}
	if end == len(text) || text[end] != '$' || '0' <= text[1] && text[1] <= '9' {
		return ""
	}
	return text[:end+1]
}

// through returns the length of text up to and including end, or all of it.
func through(text, end string) int {
	if i := strings.Index(text, end); i >= 0 {
		return i + len(end)
	}
	return len(text)
}

// quoted returns the length of the quoted text at the start of text.
func quoted(text string, escapes bool) int {
	for i := 1; i < len(text); i++ {
		switch {
		case escapes && text[i] == '\\', text[i] == text[0] && strings.HasPrefix(text[i+1:], text[:1]):
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return len(text)
}

// lineComment returns the length of a -- comment. A lone CR ends one too.
func lineComment(text string) int {
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		return end
	}
	return len(text)
}

// comment returns the length of a block comment. They nest.
func comment(text string) (length int, closed bool) {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(text), false
}
