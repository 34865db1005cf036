// Plays the first legal move, with CodinGame's global readline.
while (true) {
  readline();
  const moves = Array.from({ length: Number(readline()) }, () => readline());
  console.log(`${moves[0]} javascript`);
}
