package relevance

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestOnlyALongGoalIsAReport(t *testing.T) {
	long := strings.Repeat("and then it goes on ", 20)
	for text, want := range map[string]string{
		"retries should back off\n":                      "",
		"Totals are wrong\r\nThey are rounded twice.":    "Totals are wrong",
		"Fix this bug:\n\nTotals are wrong\nBy a cent.":  "Fix this bug:\n\nTotals are wrong",
		"<!-- Be\nkind -->\nTotals are wrong\nBy a cent": "Totals are wrong",
		"Totals are wrong. By a cent " + long:            "Totals are wrong.",

		"# Totals are wrong\n## Steps\nAdd two.":                                                          "# Totals are wrong",
		"### Is there an existing issue?\n\n- [x] I searched\n\n### Summary\nTotals are wrong\nBy a cent": "Totals are wrong",
		"From: ann@example.test\nDate: 1 Mar 2026 10:00\nSubject: Totals are wrong\n\nBy a cent":          "Totals are wrong",
		"```python\n" + pastedTrace + "\n```":                                                             "KeyError: 'crate'",
	} {
		r := parseReport(cleanPaste(text))
		if (r == nil) != (want == "") || r != nil && !reflect.DeepEqual(r.title, parseGoal(want)) {
			t.Errorf("%q should have the title %q: %+v", text, want, r)
		}
	}
}

func TestSectionsOfAReport(t *testing.T) {
	r := parseReport(`Totals drift
<!-- Search the tracker first -->
### Environment
- [x] Checked the guidelines
Rounding in ` + "`settle`" + ` is off, see https://example.test/forum/thread ![screenshot](a.png)
It broke in 2.1 with the ledger.

    basket = 1.5
~~~
# discount
numpy        1.26.4
pandas==2.1.0
  File "/home/ann/shop/cart.py", line 3, in total
~~~
| Kernel | 6.1.0 |
* Debian: 12.5
_No response_`)
	for word, in := range map[string]section{"drift": inTitle, "settle": inQuote, "Rounding": inProse, "ledger": inProse, "basket": inCode, "discount": inCode, "cart": inTrace} {
		var want tally
		want[in] = 1
		if got := r.words[word]; got == nil || got.tally != want {
			t.Errorf("%s is %+v, want it in section %d", word, got, in)
		}
	}
	for word := range strings.FieldsSeq("tracker Environment guidelines forum screenshot numpy pandas ann Kernel Debian _No") {
		if r.words[word] != nil {
			t.Errorf("%s was kept", word)
		}
	}
}

func TestPlacesAreFoundInTheProject(t *testing.T) {
	const code = "x\n"
	p := newProject(t, "src/shop/cart.py", code, "src/shop/utils.py", code, "src/admin/cart.py", code, "src/shop/tax/__init__.py", code,
		"core/src/main/java/org/shop/Cart.java", code, "web/lib/cart.js", code, "pkg/cart/cart.go", code,
		"shop/src/basket.rs", code, "lib/shop/cart.rb", code, "Till/Cart.cs", code, "app/Cart.php", code,
		"my app/order form.py", code, "my app/form.py", code, "web/größe.js", code, "web/(shop)/[id].tsx", code)
	c, err := p.index.refresh(t.Context(), filesAt(t, p.dir, p.git), p.git)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		`File "/v/lib/python3.12/site-packages/shop/cart.py", line 7, in total`:       "frame src/shop/cart.py:7",
		`File "C:\Program Files\Python\Lib\site-packages\shop\cart.py", line 7, in f`: "frame src/shop/cart.py:7",
		`File ~/v/shop/cart.py:7, in Cart.total(self)`:                                "frame src/shop/cart.py:7",
		`~\v\shop\cart.py in total(self)`:                                             "frame src/shop/cart.py:0",
		`src/admin/cart.py:7: in total`:                                               "frame src/admin/cart.py:7",
		`at org.shop.Cart$Line.total(Cart.java:7)`:                                    "frame core/src/main/java/org/shop/Cart.java:7",
		`at Cart.total (/app/node_modules/web/lib/cart.js:7:12)`:                      "frame web/lib/cart.js:7",
		`/go/pkg/mod/example.test/shop@v1.2.0/pkg/cart/cart.go:7 +0x1d`:               "frame pkg/cart/cart.go:7",
		`thread 'main' panicked at /cargo/shop-1.0.0/src/basket.rs:7:5:`:              "frame shop/src/basket.rs:7",
		"from /gems/shop-1.0/lib/shop/cart.rb:7:in `total'":                           "frame lib/shop/cart.rb:7",
		`at Till.Cart.Total() in D:\work\Till\Cart.cs:line 7`:                         "frame Till/Cart.cs:7",
		`#0 /var/www/app/Cart.php(7): Cart->total()`:                                  "frame app/Cart.php:7",
		`See https://example.test/ann/shop/blob/1f2e/src/shop/cart.py#L7-L9.`:         "src/shop/cart.py:7",

		`File "C:\Ann Lee\my app\order form.py", line 7, in f`: "frame my app/order form.py:7",
		`C:/Users/Ann Lee/pkg/cart/cart.go:7 +0x1d`:            "frame pkg/cart/cart.go:7",
		`# ./lib/shop/cart.rb:7:in 'Cart#total'`:               "frame lib/shop/cart.rb:7",
		`at size (/srv/web/größe.js:7:2)`:                      "frame web/größe.js:7",
		`at Page (/srv/web/(shop)/[id].tsx:7:2)`:               "frame web/(shop)/[id].tsx:7",
		`at GET /carts (web/lib/cart.js:7:2)`:                  "frame web/lib/cart.js:7",

		`It is in cart.py.`:                                    "src/admin/cart.py:0 src/shop/cart.py:0",
		`shop.cart.Cart.total is wrong`:                        "lib/shop/cart.rb:0 src/shop/cart.py:0",
		`from shop.tax import rate`:                            "src/shop/tax/__init__.py:0",
		`use shop::basket::Basket;`:                            "shop/src/basket.rs:0",
		`File "/usr/lib/python3/email/utils.py", line 7, in f`: "",
		`self.cart is empty`:                                   "",
	} {
		var got []string
		for file, list := range c.locate(placesIn(text)) {
			for _, m := range list {
				got = append(got, fmt.Sprintf("%s%s:%d", map[bool]string{true: "frame "}[m.frame], c.docs[file].path, m.line))
			}
		}
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s gave %q, want %q", text, got, want)
		}
	}
}

// module is Python with 40 functions of 12 lines, and then text, at line 481.
func module(text string) string {
	var all strings.Builder
	for i := range 40 {
		fmt.Fprintf(&all, "def step%d():\n%s\n", i, strings.Repeat("    proceed(onward)\n", 10))
	}
	return all.String() + text + "\n" + all.String()
}

func TestReportsFindTheirLines(t *testing.T) {
	p := newProject(t,
		"shop/api.py", module("def handle():\n    return forward()\n"),
		"shop/wire.py", module("def forward():\n    return decode()\n"),
		"shop/stock.py", module("def reserve():\n    raise Fault('shelf holds fewer crates than promised')\n"),
		"shop/depot.py", module("def audit():\n    promised = crates, shelf, fewer, holds\n"),
		"shop/cart.py", module("class Cart:\n    def total(self):\n        return 1\n"),
		"shop/order.py", module("class Order:\n    def total(self):\n        return 2\n"),
		"shop/env.py", module("def versions():\n    return numpy, pandas, scipy, platform, tracker\n"),
		"tests/test_story.py", "def test_story():\n    Cart().total(); reserve(); handle()\n",
		"README.md", "# Installation\nInstall it with pip, from the wheel.\n",
	)
	const form = "\n<!-- Search the tracker -->\n### Platform\nnumpy 1.26.4\npandas: 2.1.0\nscipy==1.11.0\n"
	for _, c := range []struct{ body, path, reason string }{
		{"Traceback (most recent call last):\n  File \"/v/shop/api.py\", line 9, in handle\n  File \"/v/shop/wire.py\", line 9, in forward\nKeyError",
			"shop/wire.py", "in the stack trace"},
		{"```\nFault: shelf holds fewer crates than promised\n```", "shop/stock.py", "mentions"},
		{"`Order.total` gives 2.", "shop/order.py", "declares Order"},
		{"Here: https://example.test/ann/shop/blob/main/shop/depot.py#L482", "shop/depot.py", "named in the goal"},
	} {
		goal := "It crashes on Monday\n" + c.body + form
		got := p.find(Query{Goal: goal, Budget: 900})
		first := got.Files[0]
		covers := slices.ContainsFunc(first.Regions, func(r Region) bool { return r.Start <= 482 && 482 <= r.End })
		if first.Path != c.path || !covers || !strings.Contains(first.Reason, c.reason) || slices.Contains(pathsOf(got), "shop/env.py") {
			t.Errorf("%q gave %+v", c.body, got)
		}
		if crlf := p.find(Query{Goal: strings.ReplaceAll(goal, "\n", "\r\n"), Budget: 900}); !reflect.DeepEqual(crlf, got) {
			t.Errorf("%q with CRLF gave %+v", c.body, crlf)
		}
	}
	p.wantFirst("The README is wrong about installation\nThere is no wheel for pip to install.", "README.md")
	p.wantFirst("test_story is flaky\nIt fails in tests/test_story.py:2 on Mondays.", "tests/test_story.py")
}

func TestAReportKeepsToSecretsFocusAndExclusions(t *testing.T) {
	const code = "def unlock():\n    return vault\n"
	p := newProject(t, "a/keys.py", code, "a/late.py", code, "a/old.py", code, "a/open.py", code, "b/far.py", "pass\n", "b/empty.py", "")
	files := filesAt(t, p.dir, p.git)
	q := Query{
		Goal:  "unlock fails\nFile \"a/keys.py\", line 2, in unlock\nFile \"a/late.py\", line 2, in unlock\nFile \"a/old.py\", line 2, in unlock",
		Focus: []string{"b/far.py", "b/empty.py"}, Exclude: []string{"old.py"}, Budget: 8000,
	}
	for _, c := range [][2]string{{"a/keys.py", "a/late.py a/open.py"}, {"a/keys.py a/late.py", "a/open.py"}} {
		files.Secret = func(name string, _ []byte) bool { return strings.Contains(c[0], name) }
		got, err := p.index.Find(t.Context(), files, p.git, q)
		if err != nil || strings.Join(pathsOf(got), " ") != "b/far.py b/empty.py "+c[1] {
			t.Errorf("with %s secret: %+v, %v", c[0], got, err)
		}
	}
}

func TestAReportInAScriptWithoutSpaces(t *testing.T) {
	p := newProject(t, "shop/cart.py", "# 计算购物车总价\ndef total(): pass\n", "shop/stock.py", "# 在庫を予約する\ndef reserve(): pass\n")
	p.wantFirst("购物车总价不对\n升级以后出现。", "shop/cart.py")
	p.wantFirst("クラッシュします\n在庫を予約するとき。", "shop/stock.py")
}

func FuzzReport(f *testing.F) {
	f.Add("Totals drift\r\n<!-- x -->\r\n```\r\n  File \"C:\\shop\\cart.py\", line 2, in total\r\n```\r\n`Cart.total()` 用户 İİ", "class Cart:\r\n    def total(self):\r\n        pass\r\n")
	f.Add("a\nat x.y.Z.f(cart.py:99999999999999999999)\n../cart.py#L1 shop::cart 1.2.3", "\"\"\"\n\ndef a(): pass")
	f.Add(strings.Repeat("é", 200), "")
	f.Add("值为空时崩溃\n升级以后出现。", "# 值为空\n")
	f.Fuzz(func(t *testing.T, goal, text string) {
		r := parseReport(cleanPaste(goal))
		if r == nil {
			return
		}
		if !strings.Contains(goal, "\r") {
			crlf := parseReport(cleanPaste(strings.ReplaceAll(goal, "\n", "\r\n")))
			if !reflect.DeepEqual(r.terms, crlf.terms) || !reflect.DeepEqual(r.places, crlf.places) {
				t.Fatal("it reads differently with CRLF")
			}
		}
		c := &corpus{within: ".", docs: []*document{{path: "shop/cart.py"}}, history: &history{}, fileHistory: make([]fileHistory, 1)}
		q, _ := c.rankReport(r, func(*document) bool { return true })
		_, files := q.answerReport([]candidate{{}}, 0, 3000, func(*document) (string, bool) { return text, true })
		end := 0
		for _, region := range files[0].Regions {
			if region.Start <= end || region.End < region.Start || region.End > strings.Count(text, "\n")+1 {
				t.Fatalf("regions %v", files[0].Regions)
			}
			end = region.End
		}
	})
}
