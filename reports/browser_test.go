package reports

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"
)

// probePage frames the report at a phone's and a desktop's width, and writes down what the browser made of it.
const probePage = `<!doctype html><link rel="icon" href="data:,"><pre></pre>
<iframe src="/report.html" width="360" height="640"></iframe><iframe src="/report.html" width="1280" height="720"></iframe>
<script>
onload = () => {
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument, root = page.documentElement
    const plots = [...page.querySelectorAll("svg")].filter(svg => svg.getBoundingClientRect().height > 150)
    document.querySelector("pre").append([
      frame.width, "plots=" + plots.length,
      "sideways=" + (root.scrollWidth > root.clientWidth),
      "verdict-in-view=" + (page.querySelector("h1").getBoundingClientRect().bottom < root.clientHeight),
      "active=" + page.querySelectorAll("img, script, [src]").length,
      "name-as-text=" + page.querySelector("h2").textContent.startsWith("<img src=x>"),
    ].join(" ") + "\n")
  }
}
</script>`

func TestPageInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	pages := map[string]string{"/": probePage, "/report.html": render(t, runWithMarkup())[htmlFile]}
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
	const want = " plots=5 sideways=false verdict-in-view=true active=0 name-as-text=true"
	wantAll(t, string(dom), "360"+want, "1280"+want)
	if n := otherRequests.Load(); n > 0 {
		t.Errorf("the page made %d requests", n)
	}
}
