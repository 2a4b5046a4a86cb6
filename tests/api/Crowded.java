import jtally.Tally;

/** Usage: Crowded LIBRARY. Loads the agent from the jar, after a library whose threads attach. */
public final class Crowded {
    private Crowded() {}

    @SuppressWarnings("restricted")
    public static void main(String[] arguments) {
        System.load(arguments[0]);
        System.out.println(Tally.allocatedBytes());
        Runtime.getRuntime().halt(0);
    }
}
