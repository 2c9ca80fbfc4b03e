// Package faketime shifts the wall clock of another program, through libfaketime.
package faketime

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"
)

// patterns match the thread-safe build of the library.
var patterns = []string{
	"/usr/lib/*/faketime/libfaketimeMT.so.1",
	"/usr/lib*/faketime/libfaketimeMT.so.1",
	"/usr/local/lib/faketime/libfaketimeMT.so.1",
}

// Library is the path of libfaketime.
type Library string

// Find looks for the library where systems install it.
func Find() (Library, error) {
	for _, pattern := range patterns {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return Library(found[0]), nil
		}
	}
	return "", errors.New("needs libfaketime, on Linux (apt-get install libfaketime)")
}

// Environment returns the variables under which a program's clock follows offsetFile.
func (l Library) Environment(offsetFile string) []string {
	return []string{
		"LD_PRELOAD=" + string(l),
		"FAKETIME_TIMESTAMP_FILE=" + offsetFile,
		// The library then reads the file again in each new second, rather than at each call.
		"FAKETIME_CACHE_DURATION=0",
		"FAKETIME_DONT_FAKE_MONOTONIC=1",
		// This workaround, on by default with some C libraries, makes timed waits end too early or too late.
		"FAKETIME_FORCE_MONOTONIC_FIX=0",
		"NO_FAKE_STAT=1",
	}
}

// Offset returns the content of an offset file.
func Offset(offset time.Duration) string { return fmt.Sprintf("%+.3f\n", offset.Seconds()) }
