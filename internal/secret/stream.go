package secret

import "strings"

// maxHeld bounds the text that a [Stream] redacts anew with each piece.
const maxHeld = 8 << 10

// A Stream redacts text that comes in pieces. It holds back an unfinished word, which may be the start of a secret,
// and an unfinished private key.
type Stream struct {
	Redactor
	text  string // what may still bear on the words to come
	given string // what was made of it so far
}

// Next takes a piece, and returns what can now be shown.
func (s *Stream) Next(piece string) string {
	s.text += piece
	end := len(s.text)
	for end > 0 && '!' <= s.text[end-1] && s.text[end-1] <= '~' {
		end--
	}
	if end <= len(s.text)-len(piece) || inKey(s.text[:end]) && end < maxHeld {
		return ""
	}
	shown := s.upTo(end)
	if line := strings.LastIndexByte(s.text[:end], '\n') + 1; line > 0 && !inKey(s.text[:line]) {
		s.forget(line, end)
	} else if end > maxHeld {
		s.forget(end, end)
	}
	return shown
}

// Rest returns what was held back, and starts afresh.
func (s *Stream) Rest() string {
	shown := s.upTo(len(s.text))
	s.text, s.given = "", ""
	return shown
}

func (s *Stream) upTo(end int) string {
	now, same := s.Text(s.text[:end]), 0
	for same < min(len(now), len(s.given)) && now[same] == s.given[same] {
		same++
	}
	s.given = now
	return now[same:]
}

// forget drops the text before start. That up to end has been given.
func (s *Stream) forget(start, end int) {
	s.text, s.given = s.text[start:], s.Text(s.text[start:end])
}

func inKey(text string) bool {
	start := strings.LastIndex(text, "-----BEGIN ")
	return start > strings.LastIndex(text, "-----END ") && keyStart().MatchString(text[start:])
}
