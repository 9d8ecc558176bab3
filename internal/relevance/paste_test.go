package relevance

import (
	"reflect"
	"strconv"
	"strings"
	"testing"
)

const pastedTrace = `Traceback (most recent call last):
  File "/v/shop/api.py", line 9, in handle
    return forward()
KeyError: 'crate'
    at total (/v/web/cart.js:7:12)
	/v/pkg/cart/cart.go:7 +0x1d`

func eachLine(before, text, after string) string {
	return before + strings.ReplaceAll(text, "\n", after+"\n"+before) + after
}

func TestAPastedReportReadsAsTheCleanOne(t *testing.T) {
	const start = "Totals drift\n\nThey are off by a cent.\n>>> Cart().total()\n"
	const clean = start + pastedTrace
	_, want := parse(clean)
	for name, text := range map[string]string{
		"Notepad":         "\ufeff" + eachLine("", clean, "\r"),
		"a web page":      strings.ReplaceAll(clean, "  ", "\u00a0 "),
		"colours":         start + eachLine("\x1b[1;31m", pastedTrace, "\x1b[0m\x1b[K"),
		"damaged colours": start + eachLine("\ufffd[31m", pastedTrace, "^[[0m"),
		"mail":            eachLine("> ", clean, ""),
		"a reply to mail": eachLine(">> > ", clean, ""),
		"CI":              start + eachLine("2026-03-01T10:00:01.1234567Z ", pastedTrace, ""),
		"a logger":        start + eachLine("[2026-03-01 10:00:01,123] ERROR ", pastedTrace, ""),
		"syslog":          start + eachLine("Mar  1 10:00:01 host app[312]: ", pastedTrace, ""),
		"Compose":         start + eachLine("web-1  | ", pastedTrace, ""),
		"JSON":            start + strconv.Quote(pastedTrace),
	} {
		_, got := parse(text)
		if !reflect.DeepEqual(got.terms, want.terms) || !reflect.DeepEqual(got.title, want.title) || len(got.places) < 3 ||
			!reflect.DeepEqual(got.places[0], want.places[0]) || !got.places[1].frame || !got.places[2].frame {
			t.Errorf("from %s it reads as\n%s", name, cleanPaste(text))
		}
	}
}

func TestAFrameAfterOtherTextIsFollowedAndTheTextKept(t *testing.T) {
	title, r := parse(`Totals drift   File "/v/shop/api.py", line 9, in handle` + "\nnpm ERR!     at total (/v/web/cart.js:7:12)")
	if !reflect.DeepEqual(title, parseGoal("Totals drift")) || len(r.places) != 2 || !r.places[0].frame || !r.places[1].frame {
		t.Errorf("%+v, %+v", title, r.places)
	}
}

func TestCleaningLeavesCodeAndSentences(t *testing.T) {
	for _, text := range []string{">>> a >> b", "12 | let x = a[0m];", `print("a\n  b")`, `C:\new\table.py`, "It fails at cart.py:7, at 10:00:01 daily", "ERROR is printed twice"} {
		if got := cleanPaste(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestALongLogKeepsTheTraceInItsMiddle(t *testing.T) {
	log := strings.Repeat("10:00:01 INFO served a request\n", 3000)
	text := cleanPaste("Totals drift\n" + log + eachLine("10:00:02 ", pastedTrace, "") + "\n" + log)
	if len(text) > 2*keptEndBytes+keptFrameBytes || len(placesIn(text)) != 3 {
		t.Errorf("%d bytes, with %+v", len(text), placesIn(text))
	}
}
