/** Usage: FailedAttaches LIBRARY. Lets native threads fail to attach, then acts as another agent. */
public final class FailedAttaches {
    private FailedAttaches() {}

    private static native boolean attachWithSmallStack();

    private static native void switchAnEvent();

    @SuppressWarnings("restricted")
    public static void main(String[] arguments) {
        System.load(arguments[0]);
        for (int i = 0; i < 10; i++) {
            System.out.print(attachWithSmallStack() ? "attached " : "failed ");
        }
        switchAnEvent();
    }
}
