package proc

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
)

// group is a job object. Windows ends its processes when the server's handle closes.
type group struct{ job windows.Handle }

// Detached returns the attributes that put a process out of reach of the console's Ctrl-C.
func Detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

func startGroup(p Program, files []*os.File) (*os.Process, *group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, nil, err
	}
	g := &group{job: job}
	process, err := startSuspended(p, files)
	if err != nil {
		g.release()
		return nil, nil, err
	}
	if err := g.adopt(process.Pid); err != nil {
		g.release()
		return nil, nil, errors.Join(err, process.Kill(), process.Release())
	}
	return process, g, nil
}

// startSuspended keeps a program from starting others before it is in its job, as Git's bash.exe would at once.
func startSuspended(p Program, files []*os.File) (*os.Process, error) {
	attributes := Detached()
	if p.Console != nil {
		attributes.CreationFlags = 0 // those flags would take away the console and its Ctrl-C
	}
	attributes.CreationFlags |= windows.CREATE_SUSPENDED
	if p.RawArgs != "" {
		attributes.CmdLine = syscall.EscapeArg(p.Path) + " " + p.RawArgs
		// Only cmd takes such arguments. Started in a share, it would run the command in the Windows folder.
		p.Dir = paths.OnDrive(p.Dir)
		if strings.HasPrefix(p.Dir, `\\`) {
			return nil, fault.New(fault.Unsupported, "cmd cannot work in a share").
				Hint("Ask the user to map a drive to it, or to set AGENTIC_SHELL to Git Bash or PowerShell.")
		}
	}
	if p.Console != nil {
		return p.Console.spawn(p, attributes)
	}
	return os.StartProcess(p.Path, p.Args, &os.ProcAttr{Dir: p.Dir, Env: p.Env, Files: files, Sys: attributes})
}

// adopt puts a suspended process into the job, and lets it run.
func (g *group) adopt(pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process) //nolint:errcheck // The process has another handle.
	if err := windows.AssignProcessToJobObject(g.job, process); err != nil {
		return err
	}
	// ResumeThread would need the handle of the first thread, which Go does not keep.
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// signal ends the job whatever the signal, since Windows has none to send.
func (g *group) signal(sig syscall.Signal) bool {
	if !g.hasProgram() {
		return false
	}
	if sig != 0 {
		_ = windows.TerminateJobObject(g.job, 128+uint32(sig)) // the caller asks again
	}
	return true
}

func (g *group) hasProgram() bool {
	var list struct { // JOBOBJECT_BASIC_PROCESS_ID_LIST
		_, count uint32
		ids      [16]uintptr
	}
	err := windows.QueryInformationJobObject(g.job, windows.JobObjectBasicProcessIdList, uintptr(unsafe.Pointer(&list)), uint32(unsafe.Sizeof(list)), nil)
	if err != nil {
		return errors.Is(err, windows.ERROR_MORE_DATA)
	}
	return slices.ContainsFunc(list.ids[:list.count], isProgram)
}

// isProgram is false for a process that has exited, and for the host of a hidden console, which outlives its programs by a moment.
func isProgram(pid uintptr) bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return !errors.Is(err, windows.ERROR_INVALID_PARAMETER) // there is no such process
	}
	defer windows.CloseHandle(process) //nolint:errcheck // It was only asked.
	if event, _ := windows.WaitForSingleObject(process, 0); event == windows.WAIT_OBJECT_0 {
		return false
	}
	var image [windows.MAX_PATH]uint16
	size := uint32(len(image))
	err = windows.QueryFullProcessImageName(process, 0, &image[0], &size)
	return err != nil || !strings.EqualFold(filepath.Base(windows.UTF16ToString(image[:])), "conhost.exe")
}

func (g *group) release() { _ = windows.CloseHandle(g.job) }
