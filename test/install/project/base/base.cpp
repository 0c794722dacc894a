// lint flags: -std=c++23
static_assert(__cplusplus > 202002);

unsigned count() { return 10; }
