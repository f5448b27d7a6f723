// Leaves a container for each way of making a call, named after the mark on its line.
package main

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"

	"example.org/gobox/engine"
	"example.org/pool"
)

// Each of these stays in a round trip for good, with a listener of the program's own.
func startOtherRoundTrips() {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	arrived := make(chan bool)
	go http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		arrived <- true
		select {}
	}))
	for i := 0; i < 3; i++ {
		go http.Get("http://" + listener.Addr().String())
		<-arrived
	}
}

func inBackground(client *engine.Client, done chan bool) {
	go func() { // @background:inBackground
		client.Create("background") // @background:inBackground.func
		done <- true
	}()
}

func main() {
	signal.Notify(make(chan os.Signal, 1))
	startOtherRoundTrips()
	client := engine.New()
	client.Create("plain")            // @plain:main
	engine.CreateHijacked("hijacked") // @hijacked:main
	done := make(chan bool)
	inBackground(client, done)
	<-done
	if pool.Do(&client.Client, engine.Request("ancestor")) != nil { // @ancestor:main
		os.Exit(1)
	}

	curl := exec.Command("curl", "--unix-socket", os.Getenv("REAPCHECK_SOCKET"), "-d", engine.Body,
		"-H", "Content-Type: application/json", "http://docker/containers/create?name=child")
	curl.Output() // @child:main
}
