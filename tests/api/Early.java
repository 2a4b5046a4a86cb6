import jtally.Tally;

/** A Java agent that uses the API before jtally's own agent has heard that the JVM is up. */
public final class Early {
    private Early() {}

    public static void premain(String options) {
        Tally.allocatedBytes();
    }
}
