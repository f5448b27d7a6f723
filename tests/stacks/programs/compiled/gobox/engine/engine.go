// Package engine talks to the engine through net/http, or on a connection of its own.
package engine

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"os"
	"strings"
)

const Body = `{"Image":"alpine"}`

type Client struct{ http.Client }

func dial(context.Context, string, string) (net.Conn, error) {
	return net.Dial("unix", os.Getenv("REAPCHECK_SOCKET"))
}

func New() *Client {
	return &Client{http.Client{Transport: &http.Transport{DialContext: dial}}}
}

func Request(name string) *http.Request {
	url := "http://docker/containers/create?name=" + name
	made, _ := http.NewRequest("POST", url, strings.NewReader(Body))
	made.Header.Set("Content-Type", "application/json")
	return made
}

func (client *Client) Create(name string) {
	client.Do(Request(name)) // @plain:(*Client).Create @background
}

// CreateHijacked reads the reply itself, as Docker's client does for an attach.
func CreateHijacked(name string) {
	connection, _ := dial(nil, "", "")
	Request(name).Write(connection)
	http.ReadResponse(bufio.NewReader(connection), nil) // @hijacked:CreateHijacked
}
