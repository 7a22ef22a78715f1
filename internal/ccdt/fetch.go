package ccdt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/config"
)

const (
	fetchTimeout = 10 * time.Second
	maxRedirects = 5
)

// ErrUnreachable marks a web server that gave no answer about a table.
var ErrUnreachable = errors.New("the server is not available")

// web keeps no connection open, because tables are fetched seldom.
var web = &http.Client{
	Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
	CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		switch {
		case len(earlier) > maxRedirects:
			return fmt.Errorf("it redirects more than %d times", maxRedirects)
		case earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https":
			return errors.New("it redirects from https to http")
		}
		return nil
	},
}

var (
	urlStart = regexp.MustCompile(`^([A-Za-z]+)://|^(?i:(file)):`)
	secrets  = regexp.MustCompile(`(://).*@|\?.*`)
)

func schemeOf(location string) string {
	if m := urlStart.FindStringSubmatch(location); m != nil {
		return strings.ToLower(m[1] + m[2])
	}
	return ""
}

// Display returns a table's location without the password or token that a URL may hold.
func Display(location string) string {
	if scheme := schemeOf(location); scheme == "" || scheme == "file" {
		return location
	}
	return secrets.ReplaceAllString(location, "$1")
}

// Fetch returns the bytes at a path or at a file, http or https URL, up to one more than MaxSize.
func Fetch(ctx context.Context, location string) (data []byte, err error) {
	switch scheme := schemeOf(location); scheme {
	case "":
		data, err = config.ReadRegular(location, MaxSize+1)
	case "file":
		data, err = config.ReadRegular(pathOf(location), MaxSize+1)
	case "http", "https":
		data, err = download(ctx, location)
	default:
		err = fmt.Errorf("%s is not supported: use a path, or a file, http or https URL", scheme)
	}
	if err != nil {
		return nil, fmt.Errorf("the channel table %s cannot be read: %w", Display(location), err)
	}
	return data, nil
}

// pathOf takes file:///a, file:/a, file://localhost/a and, as scripts write it, file://./a.
func pathOf(fileURL string) string {
	path := fileURL[len("file:"):]
	if rest, ok := strings.CutPrefix(path, "//localhost/"); ok {
		path = "/" + rest
	}
	path = strings.TrimPrefix(path, "//")
	if unescaped, err := url.PathUnescape(path); err == nil {
		return unescaped
	}
	return path
}

func download(ctx context.Context, location string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	request.Header.Set("Cache-Control", "no-cache")
	response, err := web.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, errors.Unwrap(err)) // without the URL
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code >= http.StatusInternalServerError:
		return nil, fmt.Errorf("%w: it answers %d %s", ErrUnreachable, code, http.StatusText(code))
	case code != http.StatusOK:
		return nil, fmt.Errorf("the server answers %d %s", code, http.StatusText(code))
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return data, nil
}

// Read returns a table's entries, or the first fault that makes all of it unfit for use.
func Read(location string, data []byte) ([]Channel, error) {
	channels, findings := Parse(Display(location), data)
	for _, f := range findings {
		if f.Severity == config.Faulty || f.Severity == config.Refused && len(channels) == 0 {
			return nil, f.Errorf("%s", f.Message)
		}
	}
	return channels, nil
}
