package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	natsVersion   = "2.15.3"
	rabbitVersion = "4.2.5"
)

// cached returns the directory of that name in the cache, which install fills the first time.
func cached(cache, name string, install func(dir string) error) (string, error) {
	if cache == "" {
		root, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w: give -cache a directory", err)
		}
		cache = filepath.Join(root, "troika-bench")
	}
	dir, err := filepath.Abs(filepath.Join(cache, name))
	if err != nil {
		return "", err
	}
	complete := filepath.Join(dir, ".complete")
	if _, err := os.Stat(complete); err == nil {
		return dir, nil
	}
	fmt.Printf("Installing %s in %s\n", name, dir)
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(cache, 0o755)); err != nil {
		return "", err
	}
	if err := install(dir); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, os.WriteFile(complete, nil, 0o644)
}

// installNATS returns the path of nats-server.
func installNATS(ctx context.Context, cache string) (string, error) {
	dir, err := cached(cache, "nats-"+natsVersion, func(dir string) error {
		_, err := output(ctx, "", append(os.Environ(), "GOBIN="+dir), "go", "install",
			"github.com/nats-io/nats-server/v2@v"+natsVersion)
		return err
	})
	if err == nil {
		return filepath.Join(dir, "nats-server"), nil
	}
	if path, lookErr := exec.LookPath("nats-server"); lookErr == nil {
		fmt.Printf("Using %s, because %s cannot be installed: %v\n", path, natsVersion, err)
		return path, nil
	}
	return "", fmt.Errorf("%w\nPut nats-server on PATH, or leave it out with -systems troika,rabbitmq", err)
}

// installRabbitMQ returns the directory of RabbitMQ's scripts, and a PATH that has Erlang.
func installRabbitMQ(ctx context.Context, cache string) (scripts, path string, err error) {
	path = os.Getenv("PATH")
	dir, err := cached(cache, "rabbitmq-"+rabbitVersion, func(dir string) error {
		_, err := output(ctx, "", nil, "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", "rabbitmq-server="+rabbitVersion)
		return err
	})
	if err == nil {
		return filepath.Join(dir, "lib", "rabbitmq", "sbin"), filepath.Join(dir, "bin") + ":" + path, nil
	}
	// Distributions put a wrapper on PATH that runs as the system's own RabbitMQ, so look behind it first.
	for _, name := range []string{"/usr/lib/rabbitmq/bin/rabbitmq-server", "rabbitmq-server"} {
		if server, lookErr := exec.LookPath(name); lookErr == nil {
			fmt.Printf("Using %s, because %s cannot be installed: %v\n", server, rabbitVersion, err)
			return filepath.Dir(server), path, nil
		}
	}
	return "", "", fmt.Errorf(
		"%w\nInstall micromamba or your distribution's rabbitmq-server, or leave it out with -systems troika,nats", err)
}
