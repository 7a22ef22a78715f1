//go:build console

package console

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/troika-mq/troika/tests/rig"
)

var screenshots = flag.String("screenshots", "", "save pictures of the pages in this `folder`")

const (
	patience = 2 * time.Minute
	// The sizes of the window: a desktop's, and a telephone's.
	wide, narrow, high = 1200, 390, 760
)

// A browser is a headless Chromium with one tab. An exception or a breach of the page's policy fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context

	mu         sync.Mutex
	complaints []string
}

func openBrowser(t *testing.T, more ...chromedp.ExecAllocatorOption) *browser {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("%v: install Chromium, or name it in CHROMIUM", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.StartTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 { // Chromium refuses root otherwise
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(options, more...)...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx}
	check(t, chromedp.Do(ctx, chromedp.EmulateViewport(wide, high)))
	messages := chromedp.Console(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for m, err := range messages {
			// A refused request is part of a login or a failover.
			if err == nil && !strings.Contains(m.Text, "Failed to load resource") {
				b.mu.Lock()
				b.complaints = append(b.complaints, m.Text)
				b.mu.Unlock()
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		stop()
		reading.Wait()
		for _, complaint := range b.complaints {
			t.Errorf("the browser says: %s", complaint)
		}
	})
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	check(b.t, chromedp.Do(ctx, steps...))
}

// evaluate returns the value of a script as text, or else why it has none, as while a page loads.
func (b *browser) evaluate(script string) string {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+script+")"))
	if err != nil {
		return err.Error()
	}
	return value
}

// await waits until the value of a script matches a pattern.
func (b *browser) await(script, pattern string) {
	b.t.Helper()
	var value string
	matched := false
	defer func() {
		if !matched {
			b.t.Logf("it was %q, on this page:\n%s", value, b.evaluate("document.body.innerText"))
		}
	}()
	rig.Eventually(b.t, fmt.Sprintf("%s matches %q", script, pattern), func() bool {
		value = b.evaluate(script)
		matched = regexp.MustCompile(pattern).MatchString(value)
		return matched
	})
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

func textOf(selector string) string {
	return "[...document.querySelectorAll(" + quote(selector) +
		`)].map(e => e.innerText ?? e.textContent).join(" ").replace(/\s+/g, " ")`
}

// see waits until the text of some elements, with single spaces, matches a pattern.
func (b *browser) see(selector, pattern string) {
	b.t.Helper()
	b.await(textOf(selector), pattern)
}

func (b *browser) count(selector string) string {
	return b.evaluate("document.querySelectorAll(" + quote(selector) + ").length")
}

func (b *browser) focusIsOn(selector string) {
	b.t.Helper()
	b.await("document.activeElement.matches("+quote(selector)+")", "^true$")
}

func (b *browser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// shortcut presses a key that moves the focus to a field. Unlike chromedp.KeyEvent, and like a keyboard,
// it types no character if the page has taken the key.
func (b *browser) shortcut(key, field string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent,
		input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: key})
	check(b.t, err)
	b.focusIsOn(field)
}

// activate presses Enter on a button or link, once it is there and enabled.
func (b *browser) activate(selector string) {
	b.t.Helper()
	b.await("(e => (e?.focus(), e === document.activeElement))(document.querySelector("+quote(selector)+"))", "^true$")
	b.press(kb.Enter)
}

// doubleClick clicks twice on the middle of an element, and calls between in between.
func (b *browser) doubleClick(selector string, between func()) {
	b.t.Helper()
	var x, y float64
	_, err := fmt.Sscan(b.evaluate("(e => (e.scrollIntoView({block: 'center'}), e = e.getBoundingClientRect(), "+
		"`${e.x + e.width / 2} ${e.y + e.height / 2}`))"+
		"(document.querySelector("+quote(selector)+"))"), &x, &y)
	check(b.t, err)
	b.do(chromedp.MouseClickXY(x, y))
	between()
	// A notice may have moved the element, which a second click in the same place would miss.
	b.evaluate("document.querySelector(" + quote(selector) + ").dispatchEvent(new MouseEvent('click', {detail: 2, " +
		"bubbles: true, cancelable: true}))")
}

// open goes to a page of the console, as a link does.
func (b *browser) open(page string) { b.evaluate("location.hash = " + quote("#/"+page)) }

// putText writes a test message and presses Put.
func (b *browser) putText(text string) {
	b.t.Helper()
	b.await(`document.getElementById("body") !== null`, "true")
	b.shortcut("p", "#body")
	b.press(text + kb.Tab + kb.Tab + kb.Enter)
}

// awaitLooks waits until the page has asked for so many more overviews, so that what it shows has lasted.
func (b *browser) awaitLooks(n int) {
	b.t.Helper()
	b.evaluate("performance.clearResourceTimings()")
	b.await(fmt.Sprintf(
		`performance.getEntriesByType("resource").filter(r => r.name.includes("api/overview")).length >= %d`, n), "true")
}

// awaitPeers waits until the page knows the consoles of the other two instances.
func (b *browser) awaitPeers() {
	b.t.Helper()
	b.await(`(import("./state.js").then(m => window.known = Object.keys(m.state.peers).length), window.known)`, "^2$")
}

func (b *browser) wantCount(selector string, want int) {
	b.t.Helper()
	if got := b.count(selector); got != fmt.Sprint(want) {
		b.t.Fatalf("there are %s of %q, not %d, on this page:\n%s",
			got, selector, want, b.evaluate("document.body.innerText"))
	}
}

func (b *browser) visit(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
}

// turnTo opens a page by its key.
func (b *browser) turnTo(key, title string) {
	b.t.Helper()
	b.press(key)
	b.see("nav [aria-current]", "^"+title)
}

func (b *browser) offer(user, password string) {
	b.t.Helper()
	b.focusIsOn("#username")
	b.press(user + kb.Tab + password + kb.Enter)
}

func (b *browser) logIn(user string) {
	b.t.Helper()
	b.offer(user, user+user)
	b.see(".who", "^"+user)
}

// logInAfresh also drops the sessions on other instances, so that each of them asks for the password again.
func (b *browser) logInAfresh(user string) {
	b.t.Helper()
	b.focusIsOn("#username")
	_, err := chromedp.Call(b.ctx, network.ClearBrowserCookies, cdp.Empty{})
	check(b.t, err)
	b.logIn(user)
}

func (b *browser) prefer(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	check(b.t, err)
}

// shoot checks that the page fits a narrow window. With -screenshots it saves it wide and narrow, light and dark.
func (b *browser) shoot(name string) {
	b.t.Helper()
	b.save(name)
	b.do(chromedp.EmulateViewport(narrow, high))
	b.await("innerWidth", fmt.Sprint("^", narrow, "$"))
	b.save(name + "-narrow")
	const hidden = `[...document.querySelectorAll("html, nav, .scroll, .card, dialog, .banner")].filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.tagName + ": " + e.innerText)`
	b.await(hidden, "^$")
	b.do(chromedp.EmulateViewport(wide, high))
}

func (b *browser) save(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	for _, look := range [][2]string{{"dark", "-dark"}, {"light", ""}} {
		b.prefer(look[0])
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		check(b.t, err)
		check(b.t, os.WriteFile(filepath.Join(*screenshots, name+look[1]+".png"), picture, 0o600))
	}
}
