// Spends its time on a goroutine's stack, on the system stack, and in C.
package main

// __attribute__((noinline)) void c_spin(void) { for (int i = 0; i < 1000000; i++) __asm__ volatile(""); }
import "C"

import (
	"runtime"
	"syscall"
	"time"
)

var sink int

//go:noinline
func plain() {
	for i := 0; i < 100000; i++ {
		sink += i
	}
}

//go:noinline
func onSystemStack() {
	var callers [8]uintptr
	for i := 0; i < 1000; i++ {
		sink += runtime.Callers(0, callers[:])
	}
}

//go:noinline
func inC() {
	C.c_spin()
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

//go:noinline
func repeat(work func()) {
	for start := cpuTime(); cpuTime()-start < 50*time.Millisecond; {
		work()
	}
}

func main() {
	repeat(plain)
	repeat(onSystemStack)
	repeat(inC)
}
