// A static program that lists RDMA devices through two netlink libraries, from several threads.
package main

import (
	"fmt"
	"log"
	"strings"
	"sync"

	mdlayher "github.com/mdlayher/netlink"
	vishvananda "github.com/vishvananda/netlink"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func withVishvananda() string {
	var names []string
	links, err := vishvananda.RdmaLinkList()
	check(err)
	for _, link := range links {
		names = append(names, link.Attrs.Name)
	}
	return strings.Join(names, " ")
}

func withMdlayher() string {
	const netlinkRDMA, get, devName = 20, 5<<10 | 1, 2
	var names []string
	conn, err := mdlayher.Dial(netlinkRDMA, nil)
	check(err)
	defer conn.Close()
	replies, err := conn.Execute(mdlayher.Message{
		Header: mdlayher.Header{Type: get, Flags: mdlayher.Request | mdlayher.Dump},
	})
	check(err)
	for _, reply := range replies {
		attrs, err := mdlayher.NewAttributeDecoder(reply.Data)
		check(err)
		for attrs.Next() {
			if attrs.Type() == devName {
				names = append(names, attrs.String())
			}
		}
	}
	return strings.Join(names, " ")
}

func main() {
	var group sync.WaitGroup
	want := withVishvananda()
	for thread := 0; thread < 4; thread++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for round := 0; round < 100; round++ {
				if a, b := withVishvananda(), withMdlayher(); a != want || b != want {
					log.Fatalf("%q and %q, not %q", a, b, want)
				}
			}
		}()
	}
	group.Wait()
	fmt.Println(want)

	link, err := vishvananda.RdmaLinkByName("mlx5_0")
	check(err)
	check(vishvananda.RdmaLinkSetName(link, "renamed"))
	fmt.Println(withMdlayher())
}
