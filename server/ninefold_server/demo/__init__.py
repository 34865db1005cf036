"""`ninefold demo`: a throwaway arena, and bots in processes of their own."""
