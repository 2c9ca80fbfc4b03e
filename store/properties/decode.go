package properties

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// Decode reads ISO-8859-1 text as java.util.Properties does. The map is nil if
// there are no keys. Java would read almost any bytes as properties; Decode
// refuses the other things that a JOB_DATA column is known to hold.
func Decode(data []byte) (map[string]string, error) {
	text := string(data)
	if err := checkIsText(text); err != nil {
		return nil, fmt.Errorf("job data is not Java Properties text: %w", err)
	}
	var values map[string]string
	for entry, err := range Entries(text) {
		if err != nil {
			return nil, fmt.Errorf("job data is not Java Properties text: %w", err)
		}
		if entry.Comment != "" {
			continue
		}
		if values == nil {
			values = map[string]string{}
		}
		values[entry.Key] = entry.Value
	}
	return values, nil
}

func checkIsText(text string) error {
	if strings.HasPrefix(text, "\xAC\xED") {
		return errors.New("it is Java serialization, which Quartz writes when useProperties is false")
	}
	if opensJSON(strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))) {
		return errors.New("it is JSON")
	}
	for i := range len(text) {
		if c := rune(text[i]); unicode.IsControl(c) && !strings.ContainsRune(controls, c) {
			return fmt.Errorf("it has the control byte 0x%02X at offset %d", c, i)
		}
	}
	return nil
}
