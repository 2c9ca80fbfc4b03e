package properties

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEncode(t *testing.T) {
	got := Encode(map[string]string{
		"b":    "  two spaces ",
		"a b":  "x=1:#!\\",
		"":     "\t\n\r\f\x00",
		"[0]":  "${b}",
		"名":    "é😀",
		"junk": "\xff\uFFFD",
	})
	want := `=\t\n\r\f\u0000
\[0]=${b}
a\ b=x\=1\:\#\!\\
b=\  two spaces` + " " + `
junk=\uDCFF\uFFFD
\u540D=\u00E9\uD83D\uDE00
`
	if string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := Encode(map[string]string{}); got != nil {
		t.Errorf("an empty map gave %q", got)
	}
}

const storedByJava = "#\n#Mon Jan 05 10:00:00 UTC 2026\ncustomer=12345\nreport=monthly totals\nurl=https\\://example.com/a\n"

var readable = map[string]map[string]string{
	"":                         nil,
	"#\r\n#no keys\r\n":        nil,
	storedByJava:               {"customer": "12345", "report": "monthly totals", "url": "https://example.com/a"},
	"#\n{a}=1":                 {"{a}": "1"},
	"  a : 1 \rb\t2\nc\nd = =": {"a": "1 ", "b": "2", "c": "", "d": "="},
	"=v":                       {"": "v"},
	"a=1\na=2":                 {"a": "2"},
	"a=${a}":                   {"a": "${a}"},
	"a=b\\\r\n  #c\\\n\nd=e\\": {"a": "b#c", "d": "e"},
	"! comment \\\na=\\\\\nb":  {"a": `\`, "b": ""},
	"a=\xe9\\q":                {"a": "éq"},
	`a=\ud83d\ude00 \uD83Dx`:   {"a": "😀 \uFFFDx"},
}

func TestDecode(t *testing.T) {
	for text, want := range readable {
		got, err := Decode([]byte(text))
		if err != nil || !maps.Equal(got, want) || (got == nil) != (want == nil) {
			t.Errorf("Decode(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestEntriesKeepOrderLinesAndComments(t *testing.T) {
	var got []Entry
	for entry, err := range Entries("a=1\r\n\r\n #---\rb=\\\n  2\na=3") {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, entry)
	}
	if want := []Entry{{1, "a", "1", ""}, {3, "", "", " #---"}, {4, "b", "2", ""}, {6, "a", "3", ""}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

var unreadable = map[string]string{
	"\xAC\xED\x00\x05sr\x00\x15org.quartz.JobDataMap": "Java serialization",
	`{"a":"1"}`:                    "JSON",
	"\uFEFF\r\n[1]":                "JSON",
	"\x00\x01\x00\x00\x00\xFF\xFF": "0x00 at offset 0",
	"a=\x85":                       "0x85 at offset 2",
	`a=\u12`:                       "four hexadecimal digits",
	`\u+123=a`:                     "four hexadecimal digits",
}

func TestDecodeRefusesOtherFormats(t *testing.T) {
	for text, cause := range unreadable {
		if got, err := Decode([]byte(text)); err == nil || got != nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Decode(%q) = %q, %v; want an error about %s", text, got, err, cause)
		}
	}
}

func roundTrips(data map[string]string) bool {
	text := Encode(data)
	back, err := Decode(text)
	return err == nil && maps.Equal(back, data) && !bytes.ContainsFunc(text, func(r rune) bool { return r > '~' })
}

func TestAnyMapRoundTrips(t *testing.T) {
	text := rapid.OneOf(
		rapid.String(),
		rapid.StringOf(rapid.RuneFrom([]rune(" \t\n\r\f\\=:#!{[u0é😀\uFFFD"))),
		rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }),
	)
	rapid.Check(t, func(t *rapid.T) {
		if data := rapid.MapOf(text, text).Draw(t, "data"); !roundTrips(data) {
			t.Fatalf("does not come back from %q", Encode(data))
		}
	})
}

func FuzzDecode(f *testing.F) {
	for text := range readable {
		f.Add([]byte(text))
	}
	for text := range unreadable {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if data, err := Decode(text); err == nil && !roundTrips(data) {
			t.Errorf("%q does not round-trip", data)
		}
		if data := map[string]string{string(text): string(text)}; !roundTrips(data) {
			t.Errorf("%q does not round-trip", data)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	text := []byte(storedByJava)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Decode(text); err != nil {
			b.Fatal(err)
		}
	}
}
