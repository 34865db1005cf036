// Plays the first legal move. Its class is not named after its file, and it takes 800 MB.
package org.example.bots;

import java.util.Scanner;

public class Player {
    static final long[] TABLE = new long[100_000_000];

    public static void main(String[] arguments) {
        Scanner in = new Scanner(System.in);
        while (in.hasNextLine()) {
            in.nextLine();
            String[] moves = new String[Integer.parseInt(in.nextLine())];
            for (int i = 0; i < moves.length; i++) moves[i] = in.nextLine();
            System.out.println(moves[0] + " java");
        }
    }
}
