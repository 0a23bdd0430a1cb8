package bench_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-scheduler/sluice/proto/firmament"
)

// serverProcess is a real `sluice serve`, so that its memory and its garbage
// collector are its own.
type serverProcess struct {
	client *firmament.Client
	pid    int
}

var listening = regexp.MustCompile(`grpc="?(127\.0\.0\.1:\d+)`)

// startServer builds the command and runs it until the benchmark ends.
func startServer(b *testing.B, model string) *serverProcess {
	binary := filepath.Join(b.TempDir(), "sluice")
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, "../cmd/sluice").CombinedOutput(); err != nil {
		b.Fatalf("build: %v\n%s", err, output)
	}
	serve := exec.CommandContext(b.Context(), binary, "serve",
		"--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--state", "memory", "--cost-model", model)
	log, err := serve.StderrPipe()
	if err != nil {
		b.Fatal(err)
	}
	if err := serve.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = serve.Wait() }) // the end of the context kills it

	var said strings.Builder
	var address []string
	for lines := bufio.NewScanner(log); address == nil; address = listening.FindStringSubmatch(lines.Text()) {
		if !lines.Scan() {
			b.Fatalf("the server ended without naming its address:\n%s", &said)
		}
		fmt.Fprintln(&said, lines.Text())
	}
	go func() { _, _ = io.Copy(io.Discard, log) }() // a full pipe would stall it

	client, err := firmament.Dial(address[1])
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = client.Close() })
	return &serverProcess{client: client, pid: serve.Process.Pid}
}

// peakMiB returns the most resident memory so far, on Linux. The figure in rusage
// would not do: a child's starts from its parent's.
func (s *serverProcess) peakMiB() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(rest, &kib)
	return kib / 1024, err
}
