package schedule

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// ErrForeignCalendar means that a stored calendar was written by Java, by other
// software or by a later version of this package.
var ErrForeignCalendar = errors.New("calendar is stored in a foreign format")

const (
	calendarFormat = 1
	// maxChain also stops a chain that leads back to itself.
	maxChain = 64
)

var (
	javaSerialization = []byte{0xAC, 0xED}
	errChainLength    = fmt.Errorf("a chain must have from 1 to %d calendars", maxChain)
)

type calendarDocument struct {
	Format int              `json:"format"`
	Chain  []calendarRecord `json:"chain"` // each is followed by its base
}

// MarshalCalendar validates a calendar and returns its stored form, which is
// JSON that lists the calendar and then each base:
//
//	{"format":1,"chain":[{"type":"weekly","zone":"UTC","weekdays":["SAT","SUN"]}]}
func MarshalCalendar(cal Calendar) ([]byte, error) {
	document := calendarDocument{Format: calendarFormat}
	for ; cal != nil && len(document.Chain) <= maxChain; cal = cal.base() {
		document.Chain = append(document.Chain, cal.record())
	}
	// Valid is whatever can be read back.
	if _, err := document.calendar(); err != nil {
		return nil, err
	}
	return json.Marshal(document)
}

// UnmarshalCalendar reads what [MarshalCalendar] wrote. The error is
// [ErrForeignCalendar] if the bytes are in another format rather than damaged.
func UnmarshalCalendar(data []byte) (Calendar, error) {
	if bytes.HasPrefix(data, javaSerialization) {
		return nil, fmt.Errorf("%w: Java serialization", ErrForeignCalendar)
	}
	var header struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, fmt.Errorf("stored calendar: %w", err)
	}
	if header.Format != calendarFormat {
		return nil, fmt.Errorf("%w: JSON with format number %d, not %d", ErrForeignCalendar, header.Format, calendarFormat)
	}
	var document calendarDocument
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&document); err != nil {
		return nil, fmt.Errorf("stored calendar: %w", err)
	}
	return document.calendar()
}

func (d calendarDocument) calendar() (cal Calendar, err error) {
	if len(d.Chain) == 0 || len(d.Chain) > maxChain {
		return nil, errChainLength
	}
	for _, record := range slices.Backward(d.Chain) {
		if cal, err = record.calendar(cal); err != nil {
			return nil, fmt.Errorf("%s calendar: %w", record.Type, err)
		}
	}
	return cal, nil
}
