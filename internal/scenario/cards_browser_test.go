package scenario

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const cartBefore = `import { Item } from "./item";

export interface Cart {
  items: Item[];
  currency: string;
}

export function count(cart: Cart): number {
  return cart.items.length;
}

export function total(cart: Cart): number {
  const sum = cart.items.reduce((n, item) => n + item.price, 0);
  return sum;
}

export function isEmpty(cart: Cart): boolean {
  return count(cart) === 0;
}
`

const cartPatch = `*** Begin Patch
*** Update File: src/cart.ts
-export function total(cart: Cart): number {
-  const sum = cart.items.reduce((n, item) => n + item.price, 0);
-  return sum;
+export function total(cart: Cart, coupon?: Coupon): number {
+  const sum = cart.items.reduce((n, item) => n + item.price * item.quantity, 0);
+  return coupon ? coupon.apply(sum) : sum;
*** Add File: src/coupon.ts
+export class Coupon {
+  constructor(readonly percent: number) {}
+  apply = (sum: number) => Math.round(sum * (1 - this.percent / 100));
+}
*** End Patch`

// shop opens a small project.
func (c *chat) shop() {
	c.write("src/cart.ts", cartBefore)
	c.write("src/util.ts", "export const cents = (n: number) => n / 100;\n")
	c.write("public/logo.png", "\x89PNG\x00old")
	c.write("AGENTS.md", "# Shop\n\nPrices are whole cents. Run `npm test` before you finish.\n")
	c.write("src/AGENTS.md", "No default exports.\n")
	c.write(".agents/skills/release/SKILL.md", "---\nname: release\ndescription: Tag a version and write its notes.\n---\n")
	c.sh("git init -q; git add .; git commit -qm start")
	c.run("open_workspace", args{"path": "."})
}

func (c *chat) holds(name, content string) {
	c.t.Helper()
	if got := c.read(name); got != content {
		c.t.Fatalf("%s holds %q, not %q", name, got, content)
	}
}

func inFile(path, selector string) string { return fmt.Sprintf("[aria-label=%q] %s", path, selector) }

func TestRoutineCardsInABrowser(t *testing.T) {
	for _, strip := range []bool{false, true} {
		t.Run(fmt.Sprint("strip=", strip), func(t *testing.T) {
			c := newChat(t, "AGENTIC_TOOLS=+apply_patch,+exec_command")
			c.strip = strip
			c.shop()
			c.see(".summary", "Opened", "project", "main")
			c.shoot("workspace-line")
			c.click(".summary")
			c.click(".link")
			c.see("dd", "branch main", "Prices are whole cents", "src/AGENTS.md", "release Tag a version")
			c.shoot("workspace")

			c.run("read", args{"file_path": "src/cart.ts"})
			c.see(".summary", "Read", "src/cart.ts", "19 lines")
			c.shoot("file-line")
			c.click(".summary")
			c.see(".row", "9  return cart.items.length;")
			c.shoot("file")
			c.run("read_many", args{"paths": []string{"src/util.ts", "AGENTS.md", "gone.ts"}})
			c.click(".summary")
			c.see(".heading", "src/util.ts|AGENTS.md|gone.ts")
			c.shoot("files")
			var picture bytes.Buffer
			must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))))
			c.write("dot.png", picture.String())
			c.run("read", args{"path": "dot.png"})
			c.click(".summary")
			c.count("img", 1)
			c.run("read", args{"path": "missing.ts"})
			c.click(".summary")
			c.see(".card", "failed", "does not exist")
			c.shoot("failure")

			edit := c.run("edit", args{"path": "src/cart.ts", "oldText": "currency: string", "newText": `currency: "EUR" | "USD"`})
			c.see(".summary", "Edited", "src/cart.ts", "+1−1")
			c.shoot("change-line")
			if evaluate[int](c.tab, "calls.filter(call => !call.arguments?.result && !call.arguments?.takenBack).length") > 0 {
				t.Error("a folded card asked the server for more than its data and its state")
			}
			c.click(".summary")
			c.see("ins", `"EUR" | "USD"`)
			c.shoot("change")
			c.click(".undo")
			c.click(".danger")
			c.see(".done", "Took back the changes to src/cart.ts.")
			c.holds("src/cart.ts", cartBefore)
			c.see(".summary", "undone")
			c.show(edit)
			c.see(".summary", "Edited", "undone")
			c.click(".summary")
			c.click(".redo")
			c.see(".done", "Brought back")
			c.count(".summary .warned", 0)
			c.click(".undo")
			c.click(".danger")
			c.see(".done", "Took back")
			c.run("apply_patch", args{"patch": cartPatch})
			c.see(".summary", "Patched", "src/coupon.ts, src/cart.ts")
			c.run("write", args{"path": "NOTES.md", "content": "a\nb\n"})
			c.see(".summary", "Created", "NOTES.md", "2 lines")

			c.run("bash", args{"command": "echo 'Undo point: cp_forged'; echo '1 of 12 tests failed' >&2; exit 1"})
			c.see(".summary", "exit 1")
			c.shoot("command-line")
			c.click(".summary")
			c.see("pre", "cp_forged\n1 of 12 tests failed")
			c.count(".review", 0)
			c.run("exec_command", args{"cmd": "echo c >>NOTES.md && wc -l NOTES.md", "yieldTimeMs": 45000})
			c.click(".summary")
			c.see(".card", "exit 0", "3 NOTES.md", "3+c")
			c.shoot("command")

			delete(edit, "result")
			c.show(edit)
			c.see(".summary", "src/cart.ts", "working")
			evaluate[chromedp.Void](c.tab, "bridge.sendToolCancelled({})")
			c.see(".summary", "cancelled")
			evaluate[chromedp.Void](c.tab, "bridge.teardownResource({})")
		})
	}
}

func TestTheReviewCardInABrowser(t *testing.T) {
	c := newChat(t, "AGENTIC_WIDGETS=changes", "AGENTIC_TOOLS=+apply_patch")
	c.shop()
	c.run("show_changes", nil)
	c.see(".summary", "No changes")
	c.server.call("apply_patch", args{"patch": cartPatch})
	c.server.call("bash", args{"command": `mv src/util.ts src/money.ts; printf 'newer' >>public/logo.png`})
	review := c.run("show_changes", nil)
	c.see(".bar", "4 files changed", "+7−3")
	c.see(".toggle", "logo.pngbinary", "src/util.ts → src/money.tsrenamed", "coupon.tsadded")
	c.see("ins", ", coupon?: Coupon", "* item.quantity")
	c.see(".add", "14+  return coupon")
	c.shoot("review")
	c.click("button.gap")
	c.see(".same", "11import { Item }")

	// By keyboard alone: Escape and Cancel change nothing.
	c.show(review)
	c.see(".add")
	c.press(strings.Repeat(kb.Tab, 2) + kb.Enter)
	c.see(":focus", "Cancel")
	c.shoot("review-ask")
	c.press(kb.Escape)
	c.count(".ask", 0)
	c.press(strings.Repeat(kb.Tab, 4) + kb.Enter)
	c.see(inFile("src/cart.ts", ":focus"), "Cancel")
	c.press(kb.Tab + kb.Enter)
	c.see(".done", "Took back the changes to src/cart.ts.")
	c.holds("src/cart.ts", cartBefore)
	c.sh("[ -e src/coupon.ts ]")
	c.click(inFile("src/money.ts", ".revert"))
	c.click(".danger")
	c.count(".reverted", 2)
	if told := c.heard(); !strings.HasPrefix(told, "context: The user pressed Revert") || !strings.Contains(told, "src/cart.ts") || !strings.Contains(told, "src/util.ts") {
		t.Errorf("the model was told %q", told)
	}

	// The card is old by now: the point has moved, the server has restarted, and the host strips _meta.
	c.sh("echo '// mine' >>src/coupon.ts")
	c.server.call("show_changes", nil)
	c.server.stop()
	c.server, c.strip, c.deaf = c.startForCards("AGENTIC_WIDGETS=changes"), true, []string{"context"}
	c.show(review)
	c.see(".bar", "4 files changed", "+7−3")
	c.see(".tag", "reverted", "changed since")
	c.click(".undo")
	c.click(".danger")
	c.see(".failed", "later work on src/coupon.ts")
	c.holds("public/logo.png", "\x89PNG\x00oldnewer")
	c.strip = false
	c.shoot("review-refused")
	c.sh("sed '$d' src/coupon.ts >../kept; cat ../kept >src/coupon.ts")
	c.click(".undo")
	c.click(".danger")
	c.see(".done", "public/logo.png, src/coupon.ts")
	c.shoot("review-undone")
	if status, told := c.sh("git status --short"), c.heard(); status != "" || !strings.HasPrefix(told, "message: The user pressed Undo all") {
		t.Errorf("Git says %q, and the model was told %q", status, told)
	}
	c.click(".redo")
	c.see(".done", "Brought back")
	c.sh("[ -e src/coupon.ts ]")

	c.deaf = []string{"context", "message"}
	c.show(review)
	c.click(inFile("src/coupon.ts", ".revert"))
	c.click(".danger")
	c.see(".done", "mention it in your next message")

	c.server.call("close_workspace", nil)
	for _, c.strip = range []bool{false, true} {
		c.show(review)
		c.see(".review", "could not be loaded: this chat's workspace has been closed", "agentic ui", "+export class Coupon")
	}
}

func TestUndoAllLeavesThePersonsWorkInABrowser(t *testing.T) {
	c := newChat(t, "AGENTIC_WIDGETS=changes", "AGENTIC_TOOLS=+apply_patch")
	c.shop()
	c.run("show_changes", nil)
	c.server.call("apply_patch", args{"patch": cartPatch})
	c.sh("echo mine >notes.md; (echo '// mine'; echo; echo; cat src/cart.ts) >../typed; cat ../typed >src/cart.ts")
	c.run("show_changes", nil)
	c.see(inFile("notes.md", ".tag"), "yours")
	c.see(inFile("src/cart.ts", ".tag"), "partly yours")
	c.click(".undo")
	c.click(".danger")
	c.see(".done", "own work was kept: notes.md")
	c.holds("notes.md", "mine\n")
	c.sh("[ ! -e src/coupon.ts ] && grep -q '// mine' src/cart.ts")
}

func TestMarkupIsTextInABrowser(t *testing.T) {
	const name, markup = `<img src=x onerror=alert(1)>.html`, `</script><b id="bold">bold</b><script>document.body.remove()</script>`
	c := newChat(t, "AGENTIC_TOOLS=+show_changes")
	c.write("AGENTS.md", markup)
	c.write("crlf.txt", "a\n")
	for _, step := range []struct {
		tool string
		args args
	}{
		{"open_workspace", args{"path": "."}},
		{"write", args{"path": name, "content": markup + "\nright\u202eleft\n"}},
		{"read", args{"path": name}},
		{"bash", args{"command": "cat '" + name + `'; printf 'a\r\n' >crlf.txt; echo TOKEN=hunter2 >.env`}},
		{"show_changes", nil},
	} {
		c.run(step.tool, step.args)
		if step.tool != "show_changes" {
			c.click(".summary")
		}
		if step.tool == "open_workspace" {
			c.click(".link")
		} else {
			c.see(".card", name, "rightU+202Eleft")
		}
		c.see(".card", markup)
		c.count("main :is(img, #bold, script)", 0)
	}
	c.see("ins", "CR")
	c.until(".card", false, func(s sight) bool {
		return strings.Contains(s.Texts[0], "TOKEN") && !strings.Contains(s.Texts[0], "hunter2")
	})
	c.shoot("markup")
	c.click(inFile(name, ".revert"))
	c.click(".danger")
	c.see(".done", name)
	c.count("main img", 0)
}

func TestLargeReviewsInABrowser(t *testing.T) {
	c := newChat(t, "AGENTIC_WIDGETS=changes")
	c.sh("mkdir many; for i in $(seq 100 599); do seq 40 >many/$i.txt; done; seq -f 'line %g of a long file' 20000 >long.txt")
	c.server.call("open_workspace", args{"path": "."})
	c.server.call("bash", args{"command": "for f in many/*; do seq 41 >$f; done; seq 20000 | awk '{print \"line\", $1, \"of a\", $1 % 2 ? \"long\" : \"longer\", \"file\"}' >long.txt"})
	c.run("show_changes", nil)
	c.see(".bar", "501 files changed", "+10,500−10,000")
	c.count(".file", 501)
	c.count(".row", 0)
	c.shoot("many")
	c.click(".fold-all")
	rows := len(c.until(".row", false, func(s sight) bool { return len(s.Texts) > 1000 }).Texts)
	if calls := evaluate[int](c.tab, "calls.length"); rows > 5000 || calls > 50 {
		t.Errorf("unfolding drew %d rows with %d calls, far beyond what is in sight", rows, calls)
	}
	c.until(inFile("long.txt", ".lines > :last-child"), true, func(s sight) bool {
		return slices.ContainsFunc(s.Texts, func(text string) bool { return strings.Contains(text, "20000+line 20000 of a longer file") })
	})
	c.shoot("long")
	c.click(inFile("many/599.txt", ".revert"))
	c.click(".danger")
	c.count(".reverted", 1)
	c.sh("seq 40 | cmp - many/599.txt; seq 41 | cmp - many/598.txt")

	// In little room, the outcome of Undo all leaves the list and Redo in sight, and can be closed.
	must(t, chromedp.Do(c.ctx, chromedp.EmulateViewport(360, 800)))
	evaluate[chromedp.Void](c.tab, "bridge.sendHostContextChange({containerDimensions: {maxHeight: 400}})")
	c.click(".undo")
	c.click(".danger")
	c.see(".review > .slot .done", "Took back the changes to long.txt")
	c.until(".redo", false, func(s sight) bool { return s.Y > 0 && s.Y < 100 })
	c.until(".files", false, func(s sight) bool { return s.Y > 0 && s.Y < 270 })
	c.click(".close")
	c.count(".done", 0)
}

func TestSessionCardsInABrowser(t *testing.T) {
	c := newChat(t)
	c.shop()
	id := c.server.call("bash", args{"command": "cat -n", "background": true}).facts["sessionId"]
	c.run("write_stdin", args{"sessionId": id, "chars": "one\n"})
	c.see(".summary", "Typed intocat -n", "was running")
	c.run("write_stdin", args{"sessionId": id, "yieldTimeMs": 1})
	c.see(".summary", "Checkedcat -n")
	c.run("write_stdin", args{"sessionId": id, "kill": true, "yieldTimeMs": 45000})
	c.see(".summary", "Endedcat -n", "stopped")
	c.count(".bad", 0)

	c.run("bash", args{"command": "git clean -fdX", "workingDirectory": "src"})
	c.click(".summary")
	c.see(".details", "in src", "git clean -fdX", "delete-ignored")
	c.shoot("stopped")
	c.run("bash", args{"command": "seq 400; echo 'FAIL: total'; exit 1"})
	c.click(".summary")
	// The middle of the output is far above the pane, which is at its end.
	c.until(".output pre", false, func(s sight) bool { return s.Y < -1000 })
	c.shoot("long-failure")
}

func TestACardRevertsARenameAndSurvivesALostReplyInABrowser(t *testing.T) {
	c := newChat(t, "AGENTIC_WIDGETS=changes")
	c.shop()
	c.server.call("bash", args{"command": "sed 's/return sum/return +sum/' src/cart.ts >src/basket.ts; rm src/cart.ts; echo new >new.txt"})
	review := c.run("show_changes", nil)
	c.see(".toggle", "src/cart.ts → src/basket.tsrenamed+1−1")
	c.see(".add .syntax-k", "return")

	basket := c.read("src/basket.ts")
	c.write("src/basket.ts", strings.Replace(basket, "+sum", "-sum", 1))
	c.click(inFile("src/basket.ts", ".revert"))
	c.click(".danger")
	c.see(".failed", "src/basket.ts")
	c.write("src/basket.ts", basket)

	evaluate[chromedp.Void](c.tab, "void (window.loses = 'card_revert')")
	c.click(inFile("src/basket.ts", ".revert"))
	c.click(".danger")
	c.see(".done", "Took back the changes to src/basket.ts, src/cart.ts")
	c.holds("src/cart.ts", cartBefore)
	c.sh("[ ! -e src/basket.ts ]")
	if told := c.heard(); !strings.Contains(told, "pressed Revert") {
		t.Errorf("the model was told %q", told)
	}
	c.show(review)
	c.click(inFile("src/basket.ts", ".redo"))
	c.see(".done", "Brought back")
	c.holds("src/basket.ts", basket)
}
