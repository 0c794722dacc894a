// lint flags: -DOWN=1
int one() { return OWN; }
