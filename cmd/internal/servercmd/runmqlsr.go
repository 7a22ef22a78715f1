package servercmd

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/mqsc"
)

var runmqlsr = cli.Command{
	Name:      "runmqlsr",
	Usage:     "-t tcp [-p PORT] [-i ADDRESS] [-m QMGR]",
	Summary:   "Keep a client port open until endmqlsr or a signal.",
	UsageCode: exitFailed, HandlesSignals: true,
	Help: `It stays in the foreground, and has this host's instance listen whenever that is active, also after a
restart. Meanwhile the port is a LISTENER object whose name starts with SYSTEM.RUNMQLSR.`,
	Run: runRunmqlsr,
}

var endmqlsr = cli.Command{
	Name:      "endmqlsr",
	Usage:     "[-w] [-m QMGR]",
	Summary:   "End a queue manager's listeners, and its runmqlsr programs on this host.",
	UsageCode: exitFailed,
	Help:      "The port of crtmqm -p stays open as long as the instance runs, and the exit code is then 10.",
	Run:       runEndmqlsr,
}

// listenerTimeout bounds the time that runmqlsr may take to close its port.
const listenerTimeout = 30 * time.Second

// listenersDir holds a socket for each runmqlsr, which ends when endmqlsr connects to that. This works
// while the queue manager does not run. Only the owner of the data root can enter the directory.
func listenersDir(qm layout.QueueManager) string { return filepath.Join(qm.RunDir, "listeners") }

// A keptListener is the LISTENER object that one runmqlsr keeps running.
type keptListener struct {
	qm            layout.QueueManager
	name, address string
	port          uint
	startedIn     int // the process of the instance in which it runs, or 0
}

func runRunmqlsr(ctx context.Context, call *cli.Call) (err error) {
	var l keptListener
	protocol := call.Flags.String("t", "", "the `PROTOCOL`, which is tcp")
	call.Flags.UintVar(&l.port, "p", config.DefaultPort, "listen on this `PORT`")
	call.Flags.StringVar(&l.address, "i", "", "listen only on this `ADDRESS`")
	call.Flags.Uint("b", 0, "no effect: the `BACKLOG` is the kernel's")
	call.Flags.Bool("r", false, "no effect")
	l.qm, err = parseWithQueueManager(call)
	switch {
	case err != nil:
		return err
	case !strings.EqualFold(*protocol, "tcp"):
		return call.Usagef("give -t tcp, which is the only protocol")
	case l.port < 1 || l.port > 65535:
		return call.Usagef("-p is %d: use 1 to 65535", l.port)
	}
	l.name = "SYSTEM.RUNMQLSR." + strconv.FormatUint(uint64(l.port), 10)
	if l.address != "" {
		l.name += fmt.Sprintf(".%08X", crc32.ChecksumIEEE([]byte(l.address)))
	}
	if err := l.run(ctx); err != nil {
		return exitf(exitFailed, "runmqlsr: port %d of queue manager '%s': %w", l.port, l.qm.Name, err)
	}
	return nil
}

func (l *keptListener) run(ctx context.Context) error {
	socket, err := l.register()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	caller := make(chan net.Conn, 1)
	go func() { // It ends when the socket is closed, at the latest.
		conn, _ := socket.Accept()
		caller <- conn
		cancel()
	}()
	err = errors.Join(l.keep(ctx), l.remove(context.WithoutCancel(ctx)))
	_ = os.Remove(filepath.Join(listenersDir(l.qm), l.name)) // endmqlsr passes over one that is left.
	socket.Close()
	if conn := <-caller; conn != nil {
		conn.Close() // This tells endmqlsr that the port is closed.
	}
	return err
}

func (l *keptListener) register() (net.Listener, error) {
	if err := installer.BecomeOwner(l.qm.Root); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(listenersDir(l.qm), 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(listenersDir(l.qm), l.name)
	// The process's end frees it.
	lock, err := syscall.Open(path+".lock", syscall.O_CREAT|syscall.O_RDWR|syscall.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, fmt.Errorf("%s.lock: %w", path, err)
	}
	if syscall.Flock(lock, syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return nil, errors.New("another runmqlsr has it already: end that with endmqlsr")
	}
	return layout.Listen(path)
}

// keep starts the listener each time that the instance becomes active. It returns when ctx ends, the
// listener is stopped or the queue manager is deleted.
func (l *keptListener) keep(ctx context.Context) error {
	for more := true; more; more = pause(ctx) {
		status := control.Inspect(ctx, l.qm)
		switch {
		case status.State.Ended() && errors.Is(installer.Check(l.qm), installer.ErrNotFound):
			return nil
		case status.State == control.NotAvailable:
		case status.State != control.Running:
			l.startedIn = 0
		case status.PID != l.startedIn:
			if err := l.start(ctx, status.PID); err != nil {
				return err
			}
		default:
			if running, err := displayed(ctx, l.qm, "DISPLAY LSSTATUS("+l.name+")"); err == nil && len(running) == 0 {
				return nil
			}
		}
	}
	return nil
}

// start returns only a refusal. After any other failure the instance is no longer active, and keep tries again.
func (l *keptListener) start(ctx context.Context, pid int) error {
	_, err := runMQSC(ctx, l.qm,
		fmt.Sprintf("DEFINE LISTENER(%s) TRPTYPE(TCP) CONTROL(MANUAL) PORT(%d) IPADDR(%s) DESCR('Kept by runmqlsr') REPLACE",
			l.name, l.port, mqsc.Quote(l.address)))
	if err == nil {
		_, err = runMQSC(ctx, l.qm, "START LISTENER("+l.name+") IGNSTATE(YES)")
	}
	if errors.As(err, new(commandError)) || errors.Is(err, client.ErrNotAuthorized) {
		return err
	}
	if err == nil {
		l.startedIn = pid
	}
	return nil
}

// remove closes the port. If the instance is not active, the port is closed already and the definition stays.
func (l *keptListener) remove(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, listenerTimeout)
	defer cancel()
	if control.Inspect(ctx, l.qm).State != control.Running {
		return nil
	}
	running, err := displayed(ctx, l.qm, "DISPLAY LSSTATUS("+l.name+")")
	if len(running) > 0 {
		_, err = runMQSC(ctx, l.qm, "STOP LISTENER("+l.name+") IGNSTATE(YES)")
	}
	if err == nil {
		_, err = runMQSC(ctx, l.qm, "DELETE LISTENER("+l.name+") IGNSTATE(YES)")
	}
	return err
}

func runEndmqlsr(ctx context.Context, call *cli.Call) error {
	call.Flags.Bool("w", false, "wait until the listeners have ended, as it always does")
	qm, err := parseWithQueueManager(call)
	if err != nil {
		return err
	}
	ended, err := endRunmqlsrs(ctx, qm)
	var listeners []map[string]string
	if err == nil && control.Inspect(ctx, qm).State == control.Running {
		listeners, err = displayed(ctx, qm, "DISPLAY LSSTATUS(*)")
	}
	if err != nil {
		return exitf(exitFailed, "endmqlsr: %w", err)
	}
	var failures []error
	for _, l := range listeners {
		if _, err := runMQSC(ctx, qm, "STOP LISTENER("+mqsc.Quote(l["LISTENER"])+") IGNSTATE(YES)"); err != nil {
			failures = append(failures, err)
		} else {
			ended++
		}
	}
	call.Printf("Listeners of queue manager '%s' that were ended: %d.\n", qm.Name, ended)
	if failures != nil {
		return cli.Exit(exitWarning, errors.Join(failures...))
	}
	return nil
}

func endRunmqlsrs(ctx context.Context, qm layout.QueueManager) (ended int, _ error) {
	if err := installer.BecomeOwner(qm.Root); err != nil {
		return 0, err
	}
	entries, err := os.ReadDir(listenersDir(qm))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return 0, err
	}
	for _, entry := range entries {
		conn, err := layout.Dial(ctx, filepath.Join(listenersDir(qm), entry.Name()))
		if err != nil { // a lock, or the socket of one that was killed
			continue
		}
		_ = conn.SetDeadline(time.Now().Add(listenerTimeout)) // It fails only on a closed connection.
		_, err = io.Copy(io.Discard, conn)
		conn.Close()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return ended, fmt.Errorf("the runmqlsr for %s has not ended within %v", entry.Name(), listenerTimeout)
		}
		ended++
	}
	return ended, nil
}
