/** Usage: Distinct STACKS. Allocates once under each, then prints the time. */
public final class Distinct {
    private static final int DIGITS = 10;
    static volatile Object sink;

    public static void main(String[] arguments) {
        allocate(Integer.parseInt(arguments[0]));
        System.out.println("ended " + System.currentTimeMillis());
    }

    static void allocate(int stacks) {
        for (int i = 0; i < stacks; i++) {
            descend(i, DIGITS);
        }
    }

    private static void descend(int path, int left) {
        if (left == 0) {
            sink = new byte[32 << 10];
            return;
        }
        switch (path % 4) {
            case 0 -> north(path / 4, left - 1);
            case 1 -> east(path / 4, left - 1);
            case 2 -> south(path / 4, left - 1);
            default -> west(path / 4, left - 1);
        }
    }

    private static void north(int path, int left) { descend(path, left); }
    private static void east(int path, int left) { descend(path, left); }
    private static void south(int path, int left) { descend(path, left); }
    private static void west(int path, int left) { descend(path, left); }
}
