package quartzconfig

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/qbench/qbench/store/properties"
)

const (
	secret  = "hunter2"
	threads = "org.quartz.threadPool.threadCount"

	plainFile = `org.quartz.jobStore.class = org.quartz.impl.jdbcjobstore.JobStoreTX
org.quartz.jobStore.isClustered: true
org.quartz.jobStore.dataSource db
org.quartz.jobStore.tablePrefix = shop.qrtz_
org.quartz.threadPool.threadCount = \
    4
org.quartz.dataSource.db.driver = org.postgresql.Driver
org.quartz.dataSource.db.URL = jdbc\:postgresql://db.invalid/shop?password=hunter2&socketTimeout=30
org.quartz.dataSource.db.password = hunter2
`
	bootFile = `spring:
  datasource:
    url: jdbc:mysql://${HOST}/shop?connectTimeout=1500&password=hunter2
    password: ${PASSWORD}
  quartz:
    job-store-type: JDBC
    properties:
      org.quartz.jobStore.isClustered: true
`
)

type files = map[string]string

// load writes the files into a fresh working directory, and reads those that are named.
func load(t *testing.T, content files, options Options, names ...string) (*Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range content {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if names == nil {
		names = slices.Sorted(maps.Keys(content))
	}
	return Load(names, options)
}

// forRun also checks that nothing in the outcome shows a password or an address.
func forRun(t *testing.T, content files) (run Run, err error) {
	t.Helper()
	c, err := load(t, content, Options{})
	if err == nil {
		run, err = c.ForRun()
	}
	if all := fmt.Sprint(run, err); strings.Contains(all, secret) || strings.Contains(all, ".invalid") || strings.Contains(all, "com.shop") {
		t.Errorf("a secret, an address or a foreign class is in %s", all)
	}
	return run, err
}

func count(value string) string { return "spring.quartz.properties." + threads + ": " + value + "\n" }

func TestSpellings(t *testing.T) {
	for name, c := range map[string]struct{ file, text, want string }{
		"nested":           {"a.yml", "spring: {quartz: {properties: {org: {quartz: {threadPool: {threadCount: 7}}}}}}", "7"},
		"half dotted":      {"a.yaml", "spring.quartz:\n  properties.org.quartz:\n    threadPool.threadCount: 7 # seven", "7"},
		"brackets":         {"a.yml", `spring.quartz.properties: {"[` + threads + `]": 7}`, "7"},
		"indexed":          {"a.properties", "spring.quartz.properties[" + threads + "]=7", "7"},
		"last wins":        {"a.properties", threads + "=1\n" + threads + "=7  ", "7"},
		"own root":         {"a.yml", "shop.jobs." + threads + ": 7", "7"},
		"merged":           {"a.yml", "x: &x {threadCount: 7}\ny: &y {threadCount: 1}\nspring.quartz.properties.org.quartz.threadPool: {<<: [*x, *y]}", "7"},
		"own beats merged": {"a.yml", "x: &x {threadCount: 1}\nspring.quartz.properties.org.quartz.threadPool: {threadCount: 7, <<: *x}", "7"},
		"YAML 1.1 number":  {"a.yml", count("1_000"), "1000"},
		"YAML 1.1 flag":    {"a.yml", count("yes"), "true"},
		"quoted flag":      {"a.yml", count(`"yes"`), "yes"},
		"default":          {"a.yml", count("${NONE:${NEITHER:a:b}}"), "a:b"},
		"environment":      {"a.yml", "pool.size: 1\n" + count("${pool.size}${POOL_SIZE:2}"), "77"},
		"other key":        {"a.yml", "shop.maxJobs: ${POOL_SIZE}\n" + count("${shop.max-jobs}"), "7"},
		"build token":      {"a.properties", threads + "=@POOL_SIZE@", "7"},
		"Quartz reference": {"a.properties", "org.quartz.context.key.n=7\n" + threads + "=$@org.quartz.context.key.n", "7"},
		"wrong indent":     {"a.yml", "spring.properties." + threads + ": 7", ""},
		"Boot ignores it":  {"a.yml", "spring.quartz.job-store-type: jdbc\n" + threads + ": 7", ""},
		"kebab case":       {"a.yml", "spring.quartz.properties.org.quartz.thread-pool.thread-count: 7", ""},
		"a logger":         {"a.yml", "logging.level." + threads + ": DEBUG", ""},
	} {
		t.Run(name, func(t *testing.T) {
			config, err := load(t, files{c.file: c.text}, Options{Env: map[string]string{"POOL_SIZE": "7"}})
			if err != nil {
				t.Fatal(err)
			}
			if got := config.Quartz(threads); got.Value != c.want || (got.State == Known) != (c.want != "") {
				t.Errorf("got %#v, want %q", got, c.want)
			}
		})
	}
}

func TestUnknownIsNotUnset(t *testing.T) {
	t.Setenv("PASSWORD", secret)
	config, err := load(t, files{"a.yml": bootFile + "a: ${b}\nb: ${a}\n" + count("${a}")}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := Setting{Origin: Origin{"a.yml", 4, "spring.datasource.password"}, State: Unknown, Value: "${PASSWORD}", Missing: "${PASSWORD}"}
	if got := config.Spring("spring.datasource.password"); got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
	got := []State{config.Quartz(threads).State, config.Spring("spring.quartz.jobStoreType").State, config.Spring("spring.datasource.username").State}
	if want := []State{Unknown, Known, Unset}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestProfiles(t *testing.T) {
	on := func(expression, value string) string {
		return "---\nspring.config.activate.on-profile: " + expression + "\n" + count(value)
	}
	for name, c := range map[string]struct{ text, profiles, want string }{
		"none":             {on("a", "2"), "", "1"},
		"default":          {on("default", "2"), "", "2"},
		"in the file":      {"spring.profiles.active: ${P:a}\n" + on("a", "2"), "", "2"},
		"option wins":      {"spring.profiles.active: ${P}\n" + on("a", "2") + on("b", "3"), "a", "2"},
		"last document":    {on("a", "2") + on("b", "3"), "b,a", "3"},
		"old key":          {"---\nspring.profiles: a\n" + count("2"), "a", "2"},
		"list":             {on("[x, a]", "2"), "a", "2"},
		"not":              {on(`"!a"`, "2"), "a", "1"},
		"expression":       {on(`"(x | a) & !c"`, "2") + on(`"a & c"`, "3"), "a", "2"},
		"group":            {"spring.profiles.group.live: [x, a]\n" + on("a", "2"), "live", "2"},
		"include":          {"spring.profiles.include: a\n" + on("a", "2"), "x", "2"},
		"cloud":            {"---\nspring.config.activate.on-cloud-platform: kubernetes\n" + count("2"), "", "1"},
		"sibling":          {on("eu", "2"), "eu", "8"},
		"last sibling":     {"", "eu,us", "9"},
		"siblings swapped": {"", "us,eu", "8"},
	} {
		t.Run(name, func(t *testing.T) {
			config, err := load(t, files{
				"application.yml":           count("1") + c.text,
				"application-eu.yml":        count("8"),
				"application-us.properties": count("9") + "#---\nspring.config.activate.on-profile=x\n" + count("0"),
			}, Options{Profiles: []string{c.profiles}}, "application.yml")
			if err != nil {
				t.Fatal(err)
			}
			if got := config.Quartz(threads); got.Value != c.want {
				t.Errorf("got %s from %s, want %s", got.Value, got.Origin, c.want)
			}
		})
	}
}

func TestLaterFileWins(t *testing.T) {
	content := files{"a.yml": count("1"), "b.properties": threads + "=2"}
	for want, names := range map[string][]string{"2": {"a.yml", "b.properties"}, "1": {"b.properties", "a.yml"}} {
		if config, err := load(t, content, Options{}, names...); err != nil || config.Quartz(threads).Value != want {
			t.Errorf("%v: want %s, got %+v, %v", names, want, config, err)
		}
	}
}

func inUTF16(text string) string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return wide
}

func TestWhatJavaWouldMisreadIsReadWithANote(t *testing.T) {
	want, err := forRun(t, files{"a.properties": plainFile})
	if err != nil {
		t.Fatal(err)
	}
	for note, text := range (files{
		"a.properties:1: org.quartz.jobStore.class follows a byte order mark": "\uFEFF" + plainFile, "a.properties is in UTF-16": inUTF16(plainFile),
	}) {
		got, err := forRun(t, files{"a.properties": text})
		if err != nil || !strings.HasPrefix(got.Notes[0], note) {
			t.Fatalf("got %q, %v; want %q", got.Notes, err, note)
		}
		if got.Notes = got.Notes[1:]; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", note, got, want)
		}
	}
}

func TestUntidyFilesGiveTheSameRun(t *testing.T) {
	for name, clean := range (files{"a.properties": plainFile, "a.yml": bootFile}) {
		clean = "#\n" + clean
		untidy := []string{"\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "# voilà\u00a0😀" + clean, strings.ReplaceAll(clean, "true\n", "true \t\n")}
		if name == "a.properties" {
			untidy = append(untidy, "# d\xe9j\xe0 \x85"+clean)
		} else {
			untidy = append(untidy, inUTF16(clean))
		}
		want, err := forRun(t, files{name: clean})
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range untidy {
			if got, err := forRun(t, files{name: text}); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%q gave %v, %v; want %v", text, got, err, want)
			}
		}
	}
}

// doubling returns levels of which each names the one before it twice.
func doubling(first, level string) string {
	for i := range 40 {
		first += fmt.Sprintf(level, i+1, i)
	}
	return first
}

var unreadable = map[string]struct{ file, text, want string }{
	"too large":        {"a.properties", strings.Repeat("#", maxFileSize+1), "limit of 1 MiB"},
	"binary":           {"a.properties", "PK\x03\x04\x00", "NUL bytes"},
	"bad escape":       {"a.properties", "a=1\nb=c:\\users", `a.properties: line 2 has a \u`},
	"no-break space":   {"a.yml", "a: 1\nb:\u00a02", "a.yml:2: a no-break space"},
	"Latin-1 YAML":     {"a.yml", "# d\xe9j\xe0\na: 1", "only as UTF-8"},
	"tab":              {"a.yml", "a:\n\tb: 1", "a tab as indentation"},
	"star":             {"a.yml", "password: *" + secret, "put it in quotes"},
	"not a mapping":    {"a.yml", "password=" + secret, "must be named *.properties"},
	"repeated key":     {"a.yml", "spring: {}\nspring: {}", "a.yml:2: spring appears twice"},
	"alias bomb":       {"a.yml", doubling("a0: &a0 x\n", "a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d]\n"), "aliases or nesting"},
	"merge bomb":       {"a.yml", doubling("a0: &a0 {}\n", "a%[1]d: &a%[1]d {<<: [*a%[2]d, *a%[2]d]}\n"), "aliases or nesting"},
	"alias of itself":  {"a.yml", "a: &a {<<: *a}", "aliases or nesting"},
	"placeholder bomb": {"a.properties", doubling(threads+"=${a40}\na0=\n", "a%[1]d=${a%[2]d}${a%[2]d}\n"), "placeholders expand"},
	"unknown profile":  {"a.yml", "spring.profiles.active: ${STAGE}", "a.yml:1: spring.profiles.active needs ${STAGE}"},
	"profile as path":  {"a.yml", "spring.profiles.active: x/../y", "not a profile name"},
	"mixed operators":  {"a.yml", "spring.config.activate.on-profile: a & b | c", "not a profile expression"},
}

func TestUnreadableFiles(t *testing.T) {
	for name, c := range unreadable {
		t.Run(name, func(t *testing.T) {
			if _, err := forRun(t, files{c.file: c.text}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestAnyValueSurvivesBothFormats(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := rapid.StringMatching(`[a-zé😀#:=\\]([a-zé😀#:=\\ '"{}]*[a-z\\])?`).Draw(r, "value")
		for name, text := range (files{
			"a.properties": string(properties.Encode(map[string]string{threads: want})),
			"a.yml":        count(fmt.Sprintf("%q", want)),
		}) {
			if config, err := load(t, files{name: text}, Options{}); err != nil || config.Quartz(threads).Value != want {
				r.Fatalf("%s: got %+v, %v", text, config, err)
			}
		}
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(plainFile+dangerousKeys, false)
	f.Add(bootFile+"---\nspring.profiles: '!(a|b)'\nx: &x {a: [1]}\ny: {<<: *x}\n"+count("${x.a[0]:2}"), true)
	f.Fuzz(func(t *testing.T, text string, isYAML bool) {
		name := "a.properties"
		if isYAML {
			name = "a.yml"
		}
		config, err := load(t, files{name: text}, Options{})
		if err != nil {
			return
		}
		run, err := config.ForRun()
		if err != nil {
			return
		}
		if run.Properties[storePrefix+"class"] != txStore || run.Pool.Size < 1 {
			t.Errorf("cannot start a node with %v", run)
		}
		for key, value := range run.Properties {
			for _, part := range []string{"plugin.", "dataSource.", "jobListener.", "scheduler.rmi.", "scheduler.jmx."} {
				if strings.HasPrefix(key, quartzPrefix+part) {
					t.Errorf("%s was kept", key)
				}
			}
			loaded := []string{delegateKey, threadsPrefix + "class", storePrefix + "lockHandler.class"}
			if slices.Contains(loaded, key) && value != "" && !strings.HasPrefix(value, quartzPrefix) {
				t.Errorf("%s=%s was kept", key, value)
			}
		}
	})
}
