//go:build unix

package shell

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agentic/agentic/internal/fault"
)

func TestSessionsBelongToTheirOwner(t *testing.T) {
	f := newFixture(t)
	a, b := f.start(Spec{Owner: "a", Command: "sleep 401\ntrue"}), f.start(Spec{Owner: "b", Command: "sleep 402"})
	oneShot := f.start(Spec{Owner: "a", Command: "sleep 403"})
	idA, idB := f.keep(a), f.keep(b)
	if f.keep(a) != idA || len(f.Sessions("")) != 2 {
		t.Errorf("sessions: %+v", f.Sessions(""))
	}
	if got := f.Sessions("b"); len(got) != 1 || got[0].ID != idB || got[0].Command != "sleep 402" || got[0].Started.IsZero() {
		t.Errorf("sessions of b: %+v", got)
	}
	_, err := f.Session("a", idB)
	wantFault(t, err, fault.UnknownSession, fmt.Sprint(idA, ": sleep 401..."))
	if strings.Contains(fault.Explain(err), "sleep 402") {
		t.Errorf("another owner's session is listed: %s", fault.Explain(err))
	}

	f.End("a")
	_, err = f.Session("a", idA)
	wantFault(t, err, fault.UnknownSession, "None is running")
	if !a.exited() || !oneShot.exited() || b.exited() {
		t.Errorf("exited: %t, %t, %t", a.exited(), oneShot.exited(), b.exited())
	}
	f.expect(Spec{Owner: "a", Command: "echo again"}, "again\n", 0)
}

func TestLiveSessionsAreCapped(t *testing.T) {
	f := newFixture(t)
	spec := Spec{Owner: "a", Command: "read x", Stdin: true, Session: true}
	extra, first := f.start(spec), f.start(spec)
	ids := []int{f.keep(first)}
	for range maxLive - 1 {
		ids = append(ids, f.keep(f.start(spec)))
	}
	if slices.IsSorted(ids) || slices.Min(ids) < 1000 || slices.Max(ids) > 99999 {
		t.Errorf("ids are not random in their range: %v", ids)
	}
	if !slices.EqualFunc(f.Sessions("a"), ids, func(s SessionInfo, id int) bool { return s.ID == id }) {
		t.Errorf("not oldest first: %+v", f.Sessions("a"))
	}
	_, err := f.Start(t.Context(), Spec{Owner: "b", Command: "touch ran", Dir: f.home, Session: true})
	wantFault(t, err, fault.TooMany, fmt.Sprint(ids[0], ": read x (in a)"), fmt.Sprint(ids[maxLive-1], ": read x"))
	_, err = f.Keep(extra)
	wantFault(t, err, fault.TooMany)
	f.expect(Spec{Command: "ls"}, "", 0)

	first.Kill()
	f.keep(extra)
}

func TestOnlyFinishedSessionsAreReaped(t *testing.T) {
	f := newFixture(t)
	running := f.keep(f.start(Spec{Command: "sleep 400"}))
	p := f.start(Spec{Command: "echo unread"})
	unread := f.keep(p)
	<-p.Done()
	var read []*Process
	for range maxFinished + 5 {
		p := f.start(Spec{Command: "true"})
		f.finish(p)
		f.keep(p)
		read = append(read, p)
	}
	for _, id := range []int{running, unread} {
		if _, err := f.Session("", id); err != nil {
			t.Error(err)
		}
	}
	for i, p := range read {
		if got, _ := f.Session("", p.info.ID); (got == p) != (i >= 5) {
			t.Errorf("session number %d: kept is %t", i, got == p)
		}
	}
}

func TestCloseMissesNoCommand(t *testing.T) {
	inEachMode(t, func(t *testing.T, f *fixture, tty bool) {
		started := make(chan *Process, 1000)
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				for range 10 {
					p, err := f.Start(t.Context(), Spec{TTY: tty, Command: "sleep 400"})
					if err == nil {
						started <- p
					} else if fault.CodeOf(err) != fault.Cancelled {
						t.Error(err)
					}
				}
			})
		}
		started <- <-started
		if err := f.Close(); err != nil {
			t.Error(err)
		}
		wg.Wait()
		close(started)
		for p := range started {
			f.finish(p)
		}
		if _, err := f.Start(t.Context(), Spec{Command: "true"}); fault.CodeOf(err) != fault.Cancelled {
			t.Errorf("after Close: %v", err)
		}
	})
}
