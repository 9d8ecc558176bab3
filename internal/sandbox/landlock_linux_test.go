package sandbox

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestStatusOfOlderKernels(t *testing.T) {
	for _, status := range []Status{statusOf(0, unix.ENOSYS, true), statusOf(0, unix.EOPNOTSUPP, true), statusOf(1, nil, true)} {
		if status.On || status.Reason == "" {
			t.Errorf("got %+v", status)
		}
	}
	for abi, gaps := range map[int]int{2: 3, 3: 2, 4: 1, 5: 1, 6: 0} {
		if status := statusOf(abi, nil, false); !status.On || len(status.Gaps) != gaps {
			t.Errorf("version %d: %+v", abi, status)
		}
	}
	if status := statusOf(3, nil, true); len(status.Gaps) != 1 {
		t.Errorf("TCP is allowed, so it is no gap: %+v", status)
	}
}
