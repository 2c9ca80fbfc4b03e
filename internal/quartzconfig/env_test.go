package quartzconfig

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadEnv(t *testing.T) {
	file := filepath.Join(t.TempDir(), "prod.env")
	read := func(text string) (map[string]string, error) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return ReadEnv([]string{file})
	}
	got, err := read("\ufeff# note\r\nA=1\r\n\r\nexport B = \"x # y\" # why\nC='$z'\nD=a#b=c\nE= # none\nA=2")
	if want := map[string]string{"A": "2", "B": "x # y", "C": "$z", "D": "a#b=c", "E": ""}; err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := read("A=1\n" + secret); err == nil || !strings.Contains(err.Error(), "prod.env:2") || strings.Contains(err.Error(), secret) {
		t.Errorf("a line without = gave %v", err)
	}
}

func TestVariablesOverrideSpringFiles(t *testing.T) {
	c, err := load(t, files{"app.yml": bootFile}, Options{Env: map[string]string{
		"SPRING_DATASOURCE_HIKARI_MAXIMUM_POOL_SIZE": "7", "SPRING_QUARTZ_JOBSTORETYPE": "memory",
		"SPRING_QUARTZ_PROPERTIES_ORG_QUARTZ_JOBSTORE_ISCLUSTERED":   "false",
		"SPRING_QUARTZ_PROPERTIES_ORG_QUARTZ_THREADPOOL_THREADCOUNT": "3",
	}}, "app.yml")
	if err != nil {
		t.Fatal(err)
	}
	got := [...]string{
		c.Spring("spring.datasource.hikari.maximum-pool-size").Value, c.Spring("spring.quartz.job-store-type").Value,
		c.Quartz("org.quartz.jobStore.isClustered").Value, c.Quartz(threads).Value,
	}
	if want := [...]string{"7", "memory", "false", ""}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
