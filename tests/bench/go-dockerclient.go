// Serves go-dockerclient's fake engine on the Unix socket that is its argument, and prints a line
// when it is ready.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/fsouza/go-dockerclient/testing"
)

func main() {
	server, err := testing.NewServer("127.0.0.1:0", nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("unix", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ready")
	log.Fatal(http.Serve(listener, server))
}
