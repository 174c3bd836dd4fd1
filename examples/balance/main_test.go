package main

func Example() {
	main()
	// Output:
	// xyzw, as the simulator gives it: upright after 5 s, tilted 0.000 rad
	// read as wxyz by mistake: falls after 0.2 s
}
