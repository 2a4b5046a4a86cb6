import java.io.IOException;
import java.util.Random;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.PrefixQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;

/** Usage: Search DOCUMENTS. Indexes them with Lucene, then runs a query for every fourth. */
public final class Search {
    private static final String BODY = "body";
    private static final Random RANDOM = new Random(1);

    public static void main(String[] arguments) throws IOException {
        int count = Integer.parseInt(arguments[0]);
        Directory directory = new ByteBuffersDirectory();
        try (IndexWriter writer = new IndexWriter(directory, new IndexWriterConfig())) {
            for (int i = 0; i < count; i++) {
                writer.addDocument(document());
            }
        }
        IndexSearcher searcher = new IndexSearcher(DirectoryReader.open(directory));
        long characters = 0;
        for (int i = 0; i < count / 4; i++) {
            for (ScoreDoc hit : searcher.search(query(i), 3).scoreDocs) {
                characters += searcher.storedFields().document(hit.doc).get(BODY).length();
            }
        }
        System.out.println(characters + " characters");
    }

    /** Its frequency falls with its rank, as in natural text. */
    private static String word() {
        return "w" + Integer.toString((int) Math.pow(100_000, RANDOM.nextDouble()), 26);
    }

    private static Document document() {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < 60; i++) {
            text.append(word()).append(' ');
        }
        Document document = new Document();
        document.add(new TextField(BODY, text.toString(), Field.Store.YES));
        return document;
    }

    private static Query query(int number) {
        if (number % 16 == 0) {
            return new PhraseQuery(BODY, word(), word());
        }
        if (number % 16 == 1) {
            return new PrefixQuery(new Term(BODY, word() + "a"));
        }
        return new BooleanQuery.Builder()
                .add(new TermQuery(new Term(BODY, word())), BooleanClause.Occur.MUST)
                .add(new TermQuery(new Term(BODY, word())), BooleanClause.Occur.SHOULD)
                .build();
    }
}
