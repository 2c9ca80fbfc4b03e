package reports

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/testdb"
)

// probePage frames each kind of page at a phone's and a desktop's width, and writes down what the browser made of it.
const probePage = `<!doctype html><link rel="icon" href="data:,"><pre></pre>
<script>
for (const name of ["run", "capacity", "comparison"]) for (const width of [360, 1280]) {
  document.body.append(Object.assign(document.createElement("iframe"), {name, width, height: 640, src: "/" + name}))
}
onload = () => {
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument, root = page.documentElement
    const plots = [...page.querySelectorAll("svg")].filter(svg => svg.getBoundingClientRect().height > 150)
    document.querySelector("pre").append([
      frame.name, frame.width, "plots=" + plots.length,
      "sideways=" + (root.scrollWidth > root.clientWidth),
      "verdict-in-view=" + (page.querySelector("h1").getBoundingClientRect().bottom < root.clientHeight),
      "active=" + page.querySelectorAll("img, script, [src]").length,
      "name-as-text=" + page.querySelector("h2").textContent.includes("<img src=x>"),
    ].join(" ") + "\n")
  }
}
</script>`

func TestPagesInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		testdb.Skip(t, "the browser test", "chromium is not on PATH")
	}
	capacity := memorySink{}
	if err := WriteCapacity(capacity, capacityWithMarkup()); err != nil {
		t.Fatal(err)
	}
	side := sideOf(t, markup, 1, 2)
	comparison, _ := renderComparison(t, side, side)
	pages := map[string]string{
		"/": probePage, "/run": render(t, runWithMarkup())[HTMLFile], "/capacity": capacity[HTMLFile], "/comparison": comparison[ComparisonPage],
	}
	var otherRequests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, known := pages[r.URL.Path]
		if !known {
			otherRequests.Add(1)
		}
		_, _ = io.WriteString(w, page)
	}))
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium refuses to start as root otherwise.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(args, server.URL)...).Output()
	if err != nil {
		t.Fatalf("chromium: %v", err)
	}
	for name, plots := range map[string]int{"run": 5, "capacity": 3, "comparison": 4} {
		for _, width := range []int{360, 1280} {
			wantAll(t, string(dom), fmt.Sprintf("%s %d plots=%d sideways=false verdict-in-view=true active=0 name-as-text=true", name, width, plots))
		}
	}
	if n := otherRequests.Load(); n > 0 {
		t.Errorf("the pages made %d requests", n)
	}
}
