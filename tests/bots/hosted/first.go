// Plays the first legal move.
package main

import "fmt"

func main() {
	for {
		var row, column, count int
		if _, err := fmt.Scan(&row, &column, &count); err != nil {
			return
		}
		moves := make([][2]int, count)
		for i := range moves {
			fmt.Scan(&moves[i][0], &moves[i][1])
		}
		fmt.Println(moves[0][0], moves[0][1], "go")
	}
}
