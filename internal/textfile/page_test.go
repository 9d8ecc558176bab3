package textfile

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agentic/agentic/internal/fault"
)

func read(raw string, want Range) (Page, error) {
	return ReadLines(context.Background(), strings.NewReader(raw), int64(len(raw)), want)
}

func TestReadLines(t *testing.T) {
	for _, c := range []struct {
		raw  string
		want Range
		page Page
	}{
		{"", Range{}, Page{}},
		{"\uFEFF", Range{}, Page{Encoding: "UTF-8 with BOM"}},
		{"a\r\n\nb", Range{}, Page{Text: "1\ta\n2\t\n3\tb\n", First: 1, Last: 3, Total: 3}},
		{"a\rb\rc\r", Range{Start: 2, Count: 1}, Page{Text: "2\tb\n", First: 2, Last: 2, Total: 3, More: true}},
		{"a\nb\nc\n", Range{MaxBytes: 9}, Page{Text: "1\ta\n2\tb\n", First: 1, Last: 2, Total: 3, More: true}},
		{"a\nol\xe9", Range{Count: 1}, Page{Text: "1\ta\n", First: 1, Last: 1, Total: 2, More: true, Encoding: "Windows-1252"}},
		{strings.Repeat("a\r", chunkSize) + "\nb", Range{Start: 2}, Page{Text: "2\tb\n", First: 2, Last: 2, Total: 2}},
	} {
		if got, err := read(c.raw, c.want); err != nil || got != c.page {
			t.Errorf("%.20q: got %+v, %v", c.raw, got, err)
		}
	}
	_, err := read("a\nb", Range{Start: 3})
	wantFault(t, err, fault.InvalidArgument, "has 2 lines")
	_, err = read("a\x00b", Range{})
	wantFault(t, err, fault.BinaryFile, "binary")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = ReadLines(ctx, strings.NewReader("a"), 1, Range{})
	wantFault(t, err, fault.Cancelled, "")
	if got, err := ReadLines(t.Context(), strings.NewReader("a\n"), 999, Range{}); err != nil || got.Total != 1 {
		t.Errorf("a file that shrank: %+v, %v", got, err)
	}
}

func TestLongLinesAreClipped(t *testing.T) {
	raw := strings.Repeat("日", 3000) + "\r\nshort\n"
	page, err := read(raw, Range{})
	if must(t, err); page.Clipped != 1 || !utf8.ValidString(page.Text) || !strings.HasSuffix(page.Text, "日… [line clipped: 9000 bytes in all]\n2\tshort\n") {
		t.Errorf("got %+v", page)
	}
	if page, err = read(raw, Range{Count: 1}); err != nil || page.Clipped != 0 {
		t.Errorf("a line asked for alone should be whole: %+v, %v", page, err)
	}
}

// checkPage compares a page with the same lines of the decoded file.
func checkPage(t *testing.T, raw []byte, want Range) {
	t.Helper()
	page, err := read(string(raw), want)
	d, decodeErr := Decode(raw)
	if decodeErr != nil {
		wantFault(t, err, fault.BinaryFile, "")
		return
	}
	lines := bodies(newSplicer(d.Text).text)
	if lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	if want.Start > max(len(lines), 1) {
		wantFault(t, err, fault.InvalidArgument, fmt.Sprint(len(lines), " lines"))
		return
	}
	must(t, err)
	var text []byte
	for n := want.Start; n <= page.Last; n++ {
		text = appendNumbered(text, n, lines[n-1])
	}
	if page.Clipped == 0 && page.Text != string(text) || len(page.Text) > defaultBytes ||
		page.Total != len(lines) || page.Encoding != d.Encoding || page.More != (page.Last < len(lines)) {
		t.Fatalf("%s, %+v of %d lines: got %+v", d.Encoding, want, len(lines), page)
	}
}

func TestPagesAgreeWithDecodeAcrossChunks(t *testing.T) {
	r := seeded(3)
	for _, f := range formats() {
		var text strings.Builder
		for range 4000 {
			text.WriteString(strings.Repeat(f.sentence, r.IntN(4)) + "\r\n"[r.IntN(2):])
		}
		raw := f.save(t, text.String())
		for start := 1; start < 4500; start += 500 {
			checkPage(t, raw, Range{Start: start, Count: 600})
		}
	}
	for shift := range 5 {
		checkPage(t, []byte(strings.Repeat("\n", chunkSize-shift)+"é\r\nb"), Range{Start: chunkSize - 9})
	}
}

// endless is a file that repeats one block, and counts what is read of it.
type endless struct {
	block []byte
	read  int
}

func (e *endless) ReadAt(p []byte, offset int64) (int, error) {
	for n := 0; n < len(p); {
		n += copy(p[n:], e.block[(offset+int64(n))%int64(len(e.block)):])
	}
	e.read += len(p)
	return len(p), nil
}

func logFile() *endless {
	return &endless{block: bytes.Repeat([]byte(strings.Repeat("x", 63)+"\n"), 1024)}
}

func TestHugeFilesAreStreamed(t *testing.T) {
	const size, lines = 2 << 30, 2 << 30 / 64
	log := logFile()
	page, err := ReadLines(t.Context(), log, size, Range{Count: 400})
	if must(t, err); page.Last != 400 || page.Total != -1 || !page.More || log.read > chunkSize {
		t.Errorf("head: last %d, total %d, after reading %d bytes", page.Last, page.Total, log.read)
	}
	page, err = ReadLines(t.Context(), log, size, Range{Start: lines - 1})
	if must(t, err); page.Last != lines || page.Total != lines || page.More {
		t.Errorf("tail: %+v", page)
	}
	page, err = ReadLines(t.Context(), &endless{block: bytes.Repeat([]byte("é"), 4096)}, 50<<20, Range{})
	if must(t, err); page.Total != 1 || page.Clipped != 1 || page.Encoding != "" || len(page.Text) > defaultBytes {
		t.Errorf("one line: total %d, %d bytes of %q", page.Total, len(page.Text), page.Encoding)
	}
}

func FuzzReadLines(f *testing.F) {
	for _, format := range formats() {
		f.Add(format.save(f, "a\r\n\n"+format.sentence), uint8(1), uint8(2))
	}
	f.Fuzz(func(t *testing.T, raw []byte, skip, count uint8) {
		checkPage(t, raw, Range{Start: 1 + int(skip), Count: int(count)})
	})
}

func BenchmarkReadLines(b *testing.B) {
	for _, size := range []int64{400 * 64, 20 << 20, 200 << 20, 2 << 30} {
		b.Run(fmt.Sprint("last 400 lines of ", size), func(b *testing.B) {
			log := logFile()
			b.SetBytes(size)
			b.ReportAllocs()
			for b.Loop() {
				_, err := ReadLines(b.Context(), log, size, Range{Start: int(size/64) - 399})
				must(b, err)
			}
		})
	}
}
