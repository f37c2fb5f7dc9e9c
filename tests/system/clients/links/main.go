// A static program that does with netdevs what device plugins and CNI plugins do.
package main

import (
	"fmt"
	"log"
	"net"
	"sync"

	"github.com/vishvananda/netlink"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func byName(name string) netlink.Link {
	link, err := netlink.LinkByName(name)
	check(err)
	return link
}

func listWithStandardLibrary() {
	interfaces, err := net.Interfaces()
	check(err)
	for _, each := range interfaces {
		addresses, err := each.Addrs()
		check(err)
		fmt.Println("net:", each.Name, each.MTU, len(each.HardwareAddr), each.Flags&net.FlagUp != 0, addresses)
	}
}

func describe(name string) {
	link := byName(name)
	attrs := link.Attrs()
	fmt.Println("link:", attrs.Name, link.Type(), attrs.EncapType, attrs.OperState, attrs.MTU,
		attrs.Statistics.RxDropped, len(attrs.Vfs))
}

func configure() {
	updates := make(chan netlink.LinkUpdate, 16)
	check(netlink.LinkSubscribe(updates, nil))
	link := byName("rail0")
	check(netlink.LinkSetMTU(link, 4200))
	update := <-updates
	fmt.Println("event:", update.Attrs().Name, update.Attrs().MTU)

	mac, _ := net.ParseMAC("02:00:00:00:00:07")
	check(netlink.LinkSetVfHardwareAddr(link, 1, mac))
	guid, _ := net.ParseMAC("00:11:22:33:44:55:66:77")
	check(netlink.LinkSetVfNodeGUID(byName("ib0"), 0, guid))
	check(netlink.LinkSetDown(link))
	check(netlink.LinkSetName(link, "net1"))
	check(netlink.LinkSetUp(link))
	link = byName("net1")
	address, _ := netlink.ParseAddr("203.0.113.5/24")
	check(netlink.AddrAdd(link, address))
	addresses, err := netlink.AddrList(link, netlink.FAMILY_V4)
	check(err)
	fmt.Println("configured:", addresses, link.Attrs().Vfs[1].Mac)

	_, err = netlink.LinkByName("rail0")
	fmt.Println("errors:", err, "/", netlink.AddrAdd(link, address), "/", netlink.LinkSetMTU(link, 1))
}

// Each call opens and closes a socket of its own.
func listFromManyThreads(wanted int) {
	var group sync.WaitGroup
	for i := 0; i < 8; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for round := 0; round < 20; round++ {
				links, err := netlink.LinkList()
				check(err)
				if len(links) != wanted || byName("lo").Attrs().Index != 1 {
					log.Fatal("wrong links: ", len(links))
				}
				byName("ib0")
			}
		}()
	}
	group.Wait()
}

func main() {
	listWithStandardLibrary()
	for _, name := range []string{"lo", "rail0", "ib0", "bond0"} {
		describe(name)
	}
	configure()
	links, err := netlink.LinkList()
	check(err)
	listFromManyThreads(len(links))
}
