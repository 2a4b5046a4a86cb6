# jtally-relay, the one program that speaks HTTP.
