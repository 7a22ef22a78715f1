//go:build faults

package faults

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"sync"
)

// runSideBySide shares FAULTS among labs with consecutive seeds. A lab that fails stops no other.
func runSideBySide(labs uint64) error {
	first, seedErr := setting("SEED", 1)
	total, totalErr := setting("FAULTS", uint64(len(allKinds()))*labs)
	if err := errors.Join(seedErr, totalErr); err != nil {
		return err
	}
	failures := make([]error, labs)
	var running sync.WaitGroup
	for n := range labs {
		seed, faults := first+n, (total+n)/labs
		lines, out := io.Pipe()
		running.Go(func() { printLines(fmt.Sprintf("[seed %d] ", seed), lines) })
		running.Go(func() {
			defer out.Close()
			env := []string{fmt.Sprint("SEED=", seed), fmt.Sprint("FAULTS=", faults)}
			if err := runWarden(out, env, "-test.run=^TestGroupSurvivesFaults$"); err != nil {
				failures[n] = fmt.Errorf("SEED=%d FAULTS=%d: %w", seed, faults, err)
			}
		})
	}
	running.Wait()
	if err := errors.Join(failures...); err != nil {
		return err
	}
	fmt.Printf("%d labs have passed %d faults in all.\n", labs, total)
	return nil
}

func printLines(prefix string, from io.Reader) {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadString('\n')
		if line != "" {
			fmt.Print(prefix + line)
		}
		if err != nil {
			return
		}
	}
}
