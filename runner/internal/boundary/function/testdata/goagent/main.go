// Command goagent ships a parcel in the way that its argument names.
package main

import (
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"os"

	"agentidem/runner/sdk"
)

type parcel struct {
	ID  string `json:"id"`
	Key string `json:"key"`
}

var errBusy = errors.New("busy")

func main() {
	options := &sdk.Options[parcel, bool]{Identity: func(p parcel) any { return p.ID }}
	retries := func(err error) bool {
		failure, ok := errors.AsType[net.Error](err)
		return ok && failure.Timeout()
	}
	switch os.Args[1] {
	case "keyed":
		options.Key = func(p parcel) any { return p.Key }
	case "skips_inside":
		options.Applied = func(isNew bool) bool { return isNew }
	case "raises":
		options.Raises = func() error { return errBusy }
		retries = func(err error) bool { return errors.Is(err, errBusy) }
	case "deadline":
		retries = func(err error) bool { return errors.Is(err, context.DeadlineExceeded) }
	case "cancels":
		cancelAndRepeat()
		return
	case "beside":
		notifyBesideARequest()
		return
	case "panics":
		options.Identity = func(parcel) any { panic("no id") }
	case "bad_identity":
		options.Identity = func(parcel) any { return func() {} }
	}
	weigh := sdk.Read("weigh", func(_ context.Context, id string) (int, error) { return len(id), nil }, nil)
	ship := sdk.Write("ship", func(ctx context.Context, p parcel) (bool, error) {
		if _, err := weigh(ctx, p.ID); err != nil {
			return false, err
		}
		return os.Mkdir(os.Getenv("AGENTIDEM_DIR")+"/"+p.ID, 0o700) == nil, nil
	}, options)

	_, err := ship(context.Background(), parcel{"p1", "key-p1"})
	if retries(err) {
		_, err = ship(context.Background(), parcel{"p1", "key-p1"})
	}
	if err != nil {
		log.Fatal(err)
	}
}

func cancelAndRepeat() {
	impatient, cancel := context.WithCancel(context.Background())
	ship := sdk.Write("ship", func(ctx context.Context, _ string) (bool, error) {
		cancel()
		return true, ctx.Err()
	}, nil)
	if _, err := ship(impatient, "p1"); err != nil {
		_, _ = ship(context.Background(), "p1")
	}
}

func notifyBesideARequest() {
	began, posted := make(chan bool), make(chan error)
	go func() {
		<-began
		reply, err := http.PostForm(os.Getenv("API")+"/labels", nil)
		if err == nil {
			err = reply.Body.Close()
		}
		posted <- err
	}()
	notify := sdk.Write("notify", func(context.Context, string) (bool, error) {
		close(began)
		return true, <-posted
	}, nil)
	if _, err := notify(context.Background(), "p1"); err != nil {
		log.Fatal(err)
	}
}
