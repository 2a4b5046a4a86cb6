import java.io.BufferedReader;
import java.io.InputStreamReader;
import jtally.Scope;
import jtally.Tally;

/** Resident, with a few more commands. "order TENANT" allocates 64 MiB in labelled scopes. */
public class Shop {
    @SuppressWarnings("try")
    static void order(String tenant) {
        try (Scope outer = Tally.scope("tenant", tenant.replace('|', '\n'));
                Scope inner = Tally.scope("card", "private")) {
            Resident.late(64 << 10);
        }
    }

    /** Each thread is a pool of its own, as its name has no digits. */
    static void hire(int count) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            StringBuilder name = new StringBuilder();
            Integer.toString(i).chars().forEach(digit -> name.append((char) (digit - '0' + 'a')));
            Thread thread = new Thread(() -> Resident.early(16), name.toString());
            thread.start();
            thread.join();
        }
    }

    public static void main(String[] unused) throws Exception {
        Thread.currentThread().setName("till-7");
        System.out.println("done");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = (line + " ").split(" ", 2);
            if (words[0].equals("order")) {
                order(words[1].stripTrailing());
            } else if (words[0].equals("hire")) {
                hire(Integer.parseInt(words[1].strip()));
            } else if (words[0].equals("child")) {
                Check.equal(7, new ProcessBuilder("sh", "-c", "exit 7").start().waitFor());
            } else {
                Resident.obey(words[0], words[1].stripTrailing());
            }
            System.out.println("done");
        }
    }
}
