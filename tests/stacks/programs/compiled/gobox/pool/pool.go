// Package pool stands for a library that makes its calls in goroutines of its own.
package pool

import "net/http"

//go:noinline
func Do(client *http.Client, request *http.Request) error {
	done := make(chan error)
	go func() {
		_, err := client.Do(request)
		done <- err
	}()
	return <-done
}
