package reports

import (
	"io"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/qbench/qbench/internal/doctor"
)

const hostileName = "a\"\\\x1b[2J\u202e\r\nDROP TABLE b; --"

func hostileReport() doctor.Report {
	repair := doctor.Finding{Rule: "stuck", Severity: doctor.Warning, Subject: hostileName, Message: strings.Repeat(hostileName, 9), Fix: "UPDATE t\nSET a = 1;", FixIsSQL: true}
	figure := func(name, scheduler string) doctor.Figure {
		return doctor.Figure{Name: name, Help: "Some.", Labels: map[string]string{"scheduler": scheduler}, Value: 1234567}
	}
	return doctor.Combine([]string{"unwanted"}, doctor.Report{
		Findings: []doctor.Finding{
			repair, repair, {Rule: "unwanted", Severity: doctor.Error},
			{Rule: "key", Severity: doctor.Error, Subject: "k", Where: "f:1", Message: "Bad.", Fix: "k=" + hostileName},
		},
		Unchecked: []doctor.Unchecked{{Rule: "blocked", Subject: hostileName, Reason: hostileName, CouldBeError: true}, {Rule: "unwanted"}},
		Figures:   []doctor.Figure{figure("quartz_triggers", hostileName), figure("quartz_nodes", `"`), figure("quartz_triggers", "b")},
		Database:  &doctor.Database{Tables: []doctor.TableSet{{Prefix: hostileName, Schedulers: []doctor.Scheduler{{Name: hostileName}}}}},
	})
}

func writtenBy(t *testing.T, write func(io.Writer, doctor.Report) error) string {
	t.Helper()
	var text strings.Builder
	if err := write(&text, hostileReport()); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsAny(text.String(), "\x1b\r\u202e") || strings.Contains(text.String(), "\nDROP") {
		t.Errorf("a name did not stay text: %q", text.String())
	}
	return text.String()
}

func TestFindingsComeWorstFirst(t *testing.T) {
	text := writtenBy(t, WriteFindings)
	wantAll(t, text, "ERROR  k  [key]\n  At f:1\n  Bad.\n", "  Fix:\n    UPDATE t\n    SET a = 1;\n", "1 error, 2 warnings; 1 unchecked, of which 1 could be an error.\n")
	if strings.Index(text, "ERROR") > strings.Index(text, "WARNING") {
		t.Errorf("a warning comes before the error:\n%s", text)
	}
}

func TestAdviceThatIsSQLCanBeCopied(t *testing.T) {
	statement := "SELECT '" + strings.Repeat("a literal ", 20) + "';"
	wantAll(t, fixLines(doctor.Finding{Fix: statement}), statement)
}

func TestFixFileHoldsEachStatementOnce(t *testing.T) {
	var code []string
	for line := range strings.Lines(writtenBy(t, WriteFixes)) {
		if line != "\n" && !strings.HasPrefix(line, "-- ") {
			code = append(code, line)
		}
	}
	if got := strings.Join(code, ""); got != "UPDATE t\nSET a = 1;\n" {
		t.Errorf("outside comments the file has %q", got)
	}
}

func TestPrometheusReadsTheMetrics(t *testing.T) {
	text := writtenBy(t, WriteMetrics)
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("%v %v in\n%s", err, problems, text)
	}
	wantAll(t, text, `quartz_triggers{scheduler="b"} 1234567`, `qbench_doctor_findings{severity="warning"} 2`, "qbench_doctor_unchecked 1")
}
