package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/tools/load"
)

const (
	// bareDisk stands in a sample for the disk with no server on it.
	bareDisk = "disk"

	blockSize = 4096
	// ceilingFileSize is that of a default extent.
	ceilingFileSize = 16 << 20
)

// ceiling measures what no system can beat. Three writers each sync, again and again, all the bytes
// that the workload can have under way, in the cheapest manner: directly, over blocks that exist.
func ceiling(dir string, w load.Workload) (sample, error) {
	messages := w.Producers * w.Window
	// Mapped memory is aligned, as direct writes need.
	data, err := unix.Mmap(-1, 0, ceilingFileSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return sample{}, err
	}
	defer func() { _ = unix.Munmap(data) }()
	_, _ = rand.Read(data) // It never fails.
	var files [nodes]*os.File
	for node := range files {
		if files[node], err = os.OpenFile(filepath.Join(dir, fmt.Sprint("ceiling", node)),
			os.O_WRONLY|os.O_CREATE|unix.O_DIRECT|unix.O_DSYNC, 0o600); err != nil {
			return sample{}, err
		}
		defer files[node].Close()
		if _, err := files[node].Write(data); err != nil {
			return sample{}, err
		}
	}
	batch := data[:(messages*w.Size+blockSize-1)/blockSize*blockSize]
	var writers sync.WaitGroup
	var syncs [nodes]float64
	var failures [nodes]error
	start := time.Now()
	for node, file := range files {
		writers.Go(func() {
			for n := 0; time.Since(start) < w.Duration/2 && failures[node] == nil; n++ {
				_, failures[node] = file.WriteAt(batch, int64(n%(ceilingFileSize/len(batch))*len(batch)))
				syncs[node]++
			}
		})
	}
	writers.Wait()
	return sample{Value: median(syncs[:]) * float64(messages) / time.Since(start).Seconds()}, errors.Join(failures[:]...)
}
