package widgets

import (
	"regexp"
	"strings"
	"testing"
)

// The browser tests show what the cards do. This holds without a browser.
func TestPagesAreSelfContainedAndParseNoMarkup(t *testing.T) {
	forbidden := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|\beval\(|new Function|@import|url\(|https?://\S*|<!--`)
	for _, card := range []Card{Workspace, File, Change, Command, Review} {
		html := card.HTML()
		if found := forbidden.FindString(strings.ReplaceAll(html, "http://www.w3.org/2000/svg", "")); found != "" {
			t.Errorf("%s uses %s", card, found)
		}
		if strings.Count(html, "</script") != 1 || strings.Count(html, "</style") != 1 || !strings.Contains(html, "\n  "+string(card)+": {kind:") {
			t.Errorf("%s is not put together", card)
		}
	}
}
