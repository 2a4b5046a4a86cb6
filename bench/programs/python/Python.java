import org.python.util.PythonInterpreter;

/** Usage: Python TURNS. Works Jython's standard library. */
public final class Python {
    private static final String PROGRAM = """
            import difflib, fractions, json, pickle, random, re, textwrap
            random.seed(1)
            words = ['%x' % random.getrandbits(20) for _ in range(2000)]
            total = 0
            for turn in range(turns):
                chosen = random.sample(words, 120)
                records = [{'name': word, 'size': len(word), 'tags': chosen[:3]} for word in chosen]
                records = pickle.loads(pickle.dumps(json.loads(json.dumps(records))))
                text = textwrap.fill(' '.join(sorted(record['name'] for record in records)))
                total += len(re.findall(r'[a-f]+\\d', text))
                total += len(list(difflib.unified_diff(chosen, chosen[::2] + words[:20])))
                total += sum(fractions.Fraction(1, n) for n in range(1, 30)).numerator % 7
            print(total)
            """;

    public static void main(String[] arguments) {
        System.setProperty("python.cachedir.skip", "true");
        try (PythonInterpreter python = new PythonInterpreter()) {
            python.set("turns", Integer.parseInt(arguments[0]));
            python.exec(PROGRAM);
        }
    }
}
