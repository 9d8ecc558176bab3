package relevance

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

var reportsFile = flag.String("reports", "", "JSON lines of bug reports with their fixes; see docs/discovery.md")

// fixedReport has the fields of SWE-bench, but its repo is the path of a local repository.
type fixedReport struct {
	Repo  string `json:"repo"`
	Base  string `json:"base_commit"`
	Text  string `json:"problem_statement"`
	Patch string `json:"patch"`
	// changed holds the changed lines of each source file that was there before.
	changed map[string][]int
}

func (r *fixedReport) touches(name string, region Region) bool {
	return slices.ContainsFunc(r.changed[name], func(line int) bool { return region.Start <= line && line <= region.End })
}

// replayReports checks out each report's base commit in a scratch clone, and indexes it.
func replayReports(b *testing.B, visit func(*fixedReport, *Index, Files, *corpus)) {
	if *reportsFile == "" {
		b.Skip("name a file with -reports")
	}
	check := func(_ []byte, err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	data, err := os.ReadFile(*reportsFile)
	check(data, err)
	var repo, dir string
	var index *Index
	for line := range strings.Lines(string(data)) {
		var r fixedReport
		check(nil, json.Unmarshal([]byte(line), &r))
		if r.Repo != repo {
			repo, dir, index = r.Repo, b.TempDir(), new(Index)
			check(userGit().Run(b.Context(), ".", "clone", "-q", "--shared", "--no-checkout", repo, dir))
		}
		check(userGit().Run(b.Context(), dir, "checkout", "-q", "--force", "--detach", r.Base))
		files := filesAt(b, dir, userGit())
		r.changed = changedLines(r.Patch)
		for name := range r.changed {
			if files.View.File(name) == nil || kindOf(name, "") != source {
				delete(r.changed, name)
			}
		}
		if len(r.changed) == 0 {
			continue
		}
		c, err := index.refresh(b.Context(), files, userGit())
		check(nil, err)
		if len(c.history.commits) == 0 {
			b.Logf("%s at %s is ranked without history, which Git did not give in time", repo, r.Base)
		}
		visit(&r, index, files, c)
	}
}

// reportScore counts reports, and those for which an answer was right.
type reportScore struct{ reports, first, five, region float64 }

func (s *reportScore) add(r *fixedReport, files []File) {
	rank := slices.IndexFunc(files, func(f File) bool { return r.changed[f.Path] != nil })
	s.reports++
	s.first += oneIf(rank == 0)
	s.five += oneIf(rank >= 0 && rank < 5)
	s.region += oneIf(slices.ContainsFunc(files, func(f File) bool {
		return !f.OverBudget && slices.ContainsFunc(f.Regions, func(region Region) bool { return r.touches(f.Path, region) })
	}))
}

func (s reportScore) String() string {
	return fmt.Sprintf("%.0f | %.1f%% | %.1f%% | %.1f%%", s.reports, 100*s.first/s.reports, 100*s.five/s.reports, 100*s.region/s.reports)
}

// BenchmarkReports reports how often a whole bug report leads to a file, and to a line, that its fix changed.
func BenchmarkReports(b *testing.B) {
	var order []string
	var all, titles reportScore
	var spent time.Duration
	scores := map[string]*reportScore{}
	replayReports(b, func(r *fixedReport, index *Index, files Files, _ *corpus) {
		find := func(goal string) []File {
			answer, err := index.Find(b.Context(), files, userGit(), Query{Goal: goal, Budget: 32000})
			if err != nil {
				b.Log(err)
			}
			return answer.Files
		}
		if scores[r.Repo] == nil {
			order, scores[r.Repo] = append(order, r.Repo), &reportScore{}
		}
		title, _, _ := strings.Cut(r.Text, "\n")
		titles.add(r, find(title))
		start := time.Now()
		found := find(r.Text)
		spent += time.Since(start)
		scores[r.Repo].add(r, found)
		all.add(r, found)
	})
	fmt.Println("\n| Repository | Reports | First | Among five | Region |")
	for _, repo := range order {
		fmt.Printf("| %s | %v |\n", repo, scores[repo])
	}
	fmt.Printf("| All | %v |\n| All, by the title alone | %v |\n", all, titles)
	b.ReportMetric(spent.Seconds()*1000/all.reports, "ms/report")
}

// reportExamples is what the three sets of weights for reports are fitted on.
type reportExamples struct{ index, text, passages []example }

func (x *reportExamples) add(r *fixedReport, c *corpus, text func(*document) (string, bool)) {
	parsed := parseReport(r.Text)
	if parsed == nil {
		return
	}
	q, list := c.rankReport(parsed, func(*document) bool { return true })
	ofFiles := func(list []candidate) example {
		var e example
		for _, f := range best(list, 150, c.ofKind(source)) {
			e.add(q.evidence[f.file][:], r.changed[c.docs[f.file].path] != nil)
		}
		return e
	}
	x.index = append(x.index, ofFiles(list))
	read := q.reread(list, mostFiles, text)
	x.text = append(x.text, ofFiles(read))
	for _, f := range read {
		if p := q.pages[f.file]; r.changed[p.path] != nil {
			var e example
			for _, s := range p.passages {
				e.add(s.clues[:], r.touches(p.path, s.Region))
			}
			x.passages = append(x.passages, e)
		}
	}
}

func (x *reportExamples) print() {
	const decay = 0.003
	fmt.Printf("\nindexWeights %.2f\n", fit(x.index, indexWeights[:], decay))
	fmt.Printf("textWeights %.2f\n", fit(x.text, textWeights[:], decay))
	fmt.Printf("clueWeights %.2f\n", fit(x.passages, clueWeights[:], decay))
}

// BenchmarkFitReports prints the weights for reports. Each set depends on the others, so run it again after pasting them in.
func BenchmarkFitReports(b *testing.B) {
	var examples reportExamples
	replayReports(b, func(r *fixedReport, _ *Index, files Files, c *corpus) {
		examples.add(r, c, func(d *document) (string, bool) { return files.text(d.path, maxSourceBytes) })
	})
	examples.print()
}

// changedLines returns, for each old file of a patch, the lines that it removes and those after which it adds.
func changedLines(patch string) map[string][]int {
	changed := map[string][]int{}
	name, next, inHunk, removed := "", 0, false, false
	for line := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(line, "diff "):
			name, inHunk = "", false
		case !inHunk && strings.HasPrefix(line, "--- a/"):
			name = strings.TrimSpace(line[len("--- a/"):])
		case strings.HasPrefix(line, "@@ "):
			_, err := fmt.Sscanf(line, "@@ -%d", &next)
			inHunk, removed = err == nil, false
		case !inHunk || name == "":
		case line[0] == '-':
			changed[name] = append(changed[name], next)
			next, removed = next+1, true
		case line[0] == '+' && !removed:
			changed[name] = append(changed[name], max(next-1, 1))
		case line[0] == ' ':
			next, removed = next+1, false
		}
	}
	return changed
}
