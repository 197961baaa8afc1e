#include <fmt/core.h>

#include <bit>
#include <cstdlib>

#include "core/graph_summary.hpp"
#include "core/random.hpp"
#include "fovea/io/matrix_file.hpp"
#include "io/sample_file.hpp"

namespace fovea::samples {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string market(const std::string& rest) { return "%%MatrixMarket matrix " + rest; }

/// Row by row, summed over the ranks' shares.
std::vector<double> dense_from(const std::string& text) {
  const MatrixFile matrix = read_matrix(MPI_COMM_WORLD, SampleFile(text).path(), 0);
  std::vector<double> dense(static_cast<std::size_t>(matrix.rows) * matrix.columns);
  for (const MatrixEntry& entry : matrix.entries) {
    dense[entry.row * matrix.columns + entry.column] += entry.value;
  }
  all_reduce(MPI_COMM_WORLD, std::span(dense), MPI_SUM);
  return dense;
}

TEST(MatrixMarket, GivesGraphs) {
  expect_graphs({
      {market("coordinate pattern symmetric\n% c\n\n4 4 3\n2 1\n\n3 2\n3 3\n"), "1-2 2-3 3-3 4"},
      {"%matrixmarket MATRIX Coordinate Real Symmetric\n2 2 1\n1 2 3\n", "1-2:3"},
      {market("coordinate real symmetric\n2 2 2\n1 2 3\n2 1 3\n"), "1-2:3"},
      {market("coordinate integer general\n3 3 3\n2 1 2\n2 1 3\n1 3 0\n"), "2>1:5 3"},
      {market("coordinate real general\n2 2 2\n2 1 2\n1 2 2\n"), "1-2:2"},
      {market("coordinate pattern skew-symmetric\n2 2 1\n2 1\n"), "1>2:-1 2>1"},
      {market("coordinate real symmetric\n2 2 1\n2 1 1.5D+01\n"), "1-2:15"},
      {market("array real symmetric\n2 2\n1\n2\n3\n"), "1-1 1-2:2 2-2:3"},
  });
  expect_refusals({
      {market("coordinate real general\n2 3 1\n1 3 1\n"), "2 x 3"},
      {market("coordinate complex general\n1 1 1\n1 1 1 1\n"), "found 'complex'"},
      {market("coordinate real general\n2 2 3\n1 2 1\n"), "3 entries are declared, but 1 found"},
      {market("coordinate real general\n2 2 2\n1 2 1\n0 1 1\n"), ":4: expected a row from 1 to 2"},
      {market("coordinate real symmetric\n2 2 2\n1 2 3\n2 1 4\n"), "two different weights"},
      {market("array real skew-symmetric\n3 3\n1\n2\n3\n4\n5\n6\n"),
       "3 entries are declared, but 6"},
      {market("coordinate real general\n9 9 99999999999\n"), "more than a file of"},
      {market("array real general\n2000000000 2000000000\n"), "more than a file of"},
      {market("coordinate real general\n2000000000 2000000000 1\n1 1 1\n"), "without an edge"},
  });
}

TEST(MatrixMarket, GivesPlainMatrices) {
  EXPECT_THAT(dense_from(market("array real skew-symmetric\n3 3\n1\n2\n3\n")),
              ElementsAre(0, -1, -2, 1, 0, -3, 2, 3, 0));
  EXPECT_THAT(dense_from(market("array real general\n2 3\n1\n2\n3\n4\n5\n6\n")),
              ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT(dense_from(market("coordinate real symmetric\n2 2 3\n1 1 5\n2 1 1\n2 1 2\n")),
              ElementsAre(5, 3, 3, 0));
  EXPECT_THAT(
      refusal_of([] { dense_from(market("coordinate real symmetric\n2 2 2\n1 2 3\n2 1 3\n")); }),
      HasSubstr(":4: a symmetric matrix stores one triangle"));
}

TEST(Metis, GivesGraphs) {
  expect_graphs({
      {"4 2\n3\n\n1 4\n3\n", "1-3 2 3-4"},
      {"% c\n3 1 1\n2 7\n% not a node\n1 7\n\n", "1-2:7 3"},
      {"2 1 111 2\n9 8 7 2 5\n9 8 7 1 5\n\n\n", "1-2:5"},
      {"2 2\n1 2\n1 2\n", "1-2 2-2"},
      {"3 3\n2 3\n1 3\n1 2\n", "1-2 1-3 2-3"},
      {"3 2\n2 1\n1 3\n3 4\n", "1-2 1-3 2-3 3-4"},  // an edge list, despite its first line
  });
  expect_refusals(
      {
          {"3 2\n2 3\n1\n\n", "the edge '1' - '3' is missing"},
          {"3 4\n2 3\n1\n1\n", "count each edge once"},
          {"5 2\n2 3\n1\n1\n", "5 nodes are declared, but 3 lines"},
          {"2 1\n2\n1\n1\n", "2 nodes are declared, but 3 lines"},
          {"2 1 1\n2 5\n1 6\n", "two different weights"},
          {"2 1\n2\n3\n", ":3: expected a node number from 1 to 2, found '3'"},
      },
      "graph");
}

TEST(SmallFormats, GiveGraphs) {
  expect_graphs({
      {"4 2\n1 2 1\n2 3 -1\n", "1-2 2-3:-1 4"},
      {"c graph\np edge 4 2\nn 1 5\ne 1 2\nc more\ne 2 3\n", "1-2 2-3 4"},
      {"p edge 2 1\nd 2 E\nv 0.5 0.5\nx MINLENGTH 3\ne 1 2\n", "1-2"},
      {"*Description d\n*Vertices 3\n*Edges :2 \"likes\"\n1 2\n*Edges\n1: 2 3 4\n2: 1 "
       "3\n*Partition p\n*Vertices 3\n1\n",
       "1-2/likes 1-3/likes 2-3:4/1"},
      {"#a.py\n# GMT Mon Jan  4 10:00:00 2027\n# \n0 1 2\n1 2\n3\n", "0-1 0-2 1-2 3"},
      {"p col 2 1\ne 1 2\ne 2 1\n", "1-2"},
      {"p col 2 2\ne 1 2\ne 2 1\n", "1-2"},
      {"p sp 2 1\na 2 1 7\n", "2>1:7"},
      {"LEDA.GRAPH\nstring\nint\n-1\n# nodes\n2\n|{a b}|\n|{}|\n1\n2 1 0 |{4}|\n", "2>a b:4"},
      {"LEDA.GRAPH\nstring\nstring\n2\n|{x}|\n|{x}|\n1\n2 1 5 |{4}|\n", "1-2"},
      {"a pp b c\nd\na pd b\n", "a-b/pd/pp a-c/pp d"},
      {"*Network n\n*vertices 3\n1 \"a b\" 0.1 0.2\n2 c\n*Arcs\n*EDGES\n1 2 3 c Blue\n",
       "3 a b-c:3"},
      {"*Vertices 3\n*Edges :1 \"r\"\n1 2 c Red\n*Arcslist\n3 1 2\n", "1>2/r 2>1/r 3>1/ 3>2/"},
      {"*Vertices 2\n*Matrix\n0 2\n3 0\n", "1>2:2 2>1:3"},
      {"*Vertices 3 1\n*Matrix\n0 2\n", "1-3:2 2"},
  });
  expect_graphs({{"a 1 b\nb -1 c\n", "a-b/1 b-c/-1"}, {"a b\tbinds\tc\td e\n", "a b-c a b-d e"}},
                {}, "sif");
  expect_graphs({{"# a\nb 2\nc 3\n# d\n", "a-b:2 a-c:3 d"}}, {}, "lgl");
  expect_refusals({
      {"#a.py\n# GMT Mon Jan  4 10:00:00 2027\n0 1\n1 {}\n",
       ":4: expected a node and its neighbours"},
      {"4 3\n1 2 1\n2 3 1\n", "3 edges are declared, but 2 found"},
      {"p cnf 2 1\n1 -2 0\n", ":1: a DIMACS problem of type 'cnf' is no graph"},
      {"p edge 3 3\ne 1 2\n", "3 edges are declared, but 1 found"},
      {"LEDA.GRAPH\nstring\nint\n-2\n3\n|{a}|\n0\n", "3 nodes are declared, but 1 found"},
      {"*Vertices 2\n*Edges\n1 3\n", ":3: expected a node number from 1 to 2"},
      {"*Vertices 2\n*Matrix\n0 1 1\n", "needs 4 values, but has 3"},
      {"*Vertices 2000000000\n", "without an edge"},
  });
}

std::string repeated(const std::string& text, int times) {
  std::string result;
  for (int k = 0; k < times; ++k) result += text;
  return result;
}

TEST(Gml, GivesGraphs) {
  expect_graphs({
      {"Creator \"x\" graph [ node [ id 1 ] node [ id 2 ] node [ id 7 ] edge [ source 1 target 7 ] "
       "]",
       "1-7 2"},
      {"graph\n[\nedge[source 2 target 1 value 3 graphics[a[b 1]]]\ndirected 1\n"
       "node[id 1 label \"R&amp;D ]\"]node[id 2 label \"Zo&euml;&#x20AC;\"]]",
       "Zoë€>R&D ]:3"},
      {"graph [ node [ id 1 label \"a\" ] node [ id 2 label \"a\" ] ]", "1 2"},
  });
  expect_refusals({
      {"graph [ node [ id 1 ]\nedge [ source 1 target 9 ] ]", ":2: an edge names '9'"},
      {"graph [ node [ id 1 ]\nnode [ id 1 ] ]", ":2: a second node has the id '1'"},
      {"graph [ node [ id 1 ]", "found the end of the file"},
      {"graph [ " + repeated("a [ ", 1000), "lists are nested"},
  });
}

TEST(Graphml, GivesGraphs) {
  const auto document = [](const std::string& keys, const std::string& graph) {
    return "<?xml version='1.0'?>\n<graphml xmlns='urn:g'>" + keys +
           "<graph edgedefault='undirected'>" + graph + "</graph></graphml>";
  };
  const std::string nodes = "<node id='a'/><!-- <node id='c'/> --><node id=\"b&amp;\"/>";
  expect_graphs({
      {document("<key id='d7' for='edge' attr.name='Weight'><default>2</default></key>",
                "<edge source='a' target='b&amp;'/><edge source='a' target='a'>"
                "<data key='d7'>\n5 </data></edge>" +
                    nodes),
       "a-a:5 a-b&:2"},
      {document(
           "<key id='i' for='edge' attr.name='weight'/><key id='f' for='edge' attr.name='weight'/>",
           nodes + "<edge source='a' target='a'><data key='i'>2</data></edge>"
                   "<edge source='a' target='b&amp;'><data key='f'>0.5</data></edge>"),
       "a-a:2 a-b&:0.5"},
      {document("<key id='v' for='node' attr.name='name'/>",
                "<node id='n0'><data key='v'>x</data></node><node id='n1'><data key='v'>y</data>"
                "</node><node id='n2'><data key='v'>z</data></node><edge source='n0' target='n1'/>"
                "<edge source='n2' target='n1' directed='true'/>"),
       "x>y y>x z>y"},
  });
  expect_refusals({
      {document("", "<hyperedge/>"), ":2: hyperedges"},
      {document("", "<node id='a'><graph/></node>"), "nested graphs"},
      {document("", repeated("<a>", 1000)), "elements are nested"},
      {document("", nodes).substr(0, 90), "bad XML"},
  });
}

TEST(Editors, FilesGiveTheNamesThatTheirUsersSee) {
  const std::string yed_node =
      "<node id='n{0}'><data key='d5'/><data "
      "key='d6'><y:ShapeNode><y:Fill/><y:NodeLabel>{1}<y:LabelModel><y:Smart/></y:LabelModel>\n "
      "</y:NodeLabel></y:ShapeNode></data></node>";
  expect_graphs({
      {"<graphml><key for='node' id='d6' yfiles.type='nodegraphics'/><graph "
       "edgedefault='directed'>" +
           fmt::format(fmt::runtime(yed_node), 0, "a") +
           fmt::format(fmt::runtime(yed_node), 1, "b") +
           "<edge source='n0' target='n1'/></graph></graphml>",
       "a>b"},
      {"<graphml><key attr.name='label' for='node' id='label'/><graph><node id='1'><data "
       "key='label'>a</data></node></graph></graphml>",
       "a"},
      {"<graphml><key attr.name='label' for='node' id='d0'/><graph><node id='1'><data "
       "key='d0'>a</data></node></graph></graphml>",
       "1"},
      {"<?xml version='1.0'?><gexf><meta><creator>Gephi</creator></meta><graph "
       "defaultedgetype='undirected'><attributes class='edge'><attribute id='0' "
       "title='layer'><default>x</default></attribute></attributes>"
       "<nodes><node id='0' label='a'><viz:size value='3'/></node><node id='1' "
       "label='b'><attvalues/></node></nodes><edges><edge source='0' target='1' weight='2.5'/>"
       "<edge source='1' target='1'><attvalues><attvalue for='0' "
       "value='y'/></attvalues></edge></edges></graph></gexf>",
       "a-b:2.5/x b-b/y"},
      {"<graph label='net' directed='1'><att name='name' value='net'/><node id='7' label='x'><att "
       "name='name' value='a'/><graphics/></node><node id='8' label='b'/>"
       "<edge source='7' target='8' cy:directed='0'><att name='weight' value='3'/><att "
       "name='interaction' value='pp'/></edge></graph>",
       "a-b:3"},
      {"graph [ node [ id 0 label \"a\" LabelGraphics [ text \"a\" ] ] edge [ source 0 target 0 "
       "layer \"x\" ] edge [ source 0 target 0 layer \"y\" ] ]",
       "a-a/x/y"},
  });
  expect_refusals(
      {{"nodedef> name VARCHAR\na\n", "GDF"}, {"dl\nn=2\ndata:\n0 1\n1 0\n", "UCINET"}});
  expect_refusals({{"1 a\n2 b\n#\n1 2\n", "Trivial Graph Format"}}, "tgf");
}

template <class Index, class Scalar>
std::string petsc_object(const std::vector<Index>& indices, const std::vector<Scalar>& values) {
  std::string bytes;
  const auto append = [&](auto number) {
    const auto little = std::bit_cast<std::array<char, sizeof number>>(number);
    bytes.append(little.rbegin(), little.rend());
  };
  std::ranges::for_each(indices, append);
  std::ranges::for_each(values, append);
  return bytes;
}

TEST(PetscBinary, InfersItsWidths) {
  const std::string usual = petsc_object<int, double>({1211216, 2, 2, 2, 1, 1, 1, 1}, {2, 3});
  const std::string vector = petsc_object<int, double>({1211214, 2}, {7, 8});
  const std::string expected = "0>1:2 1>1:3";
  expect_graphs({
      {usual, expected},
      {usual + vector, expected},
      {petsc_object<std::int64_t, float>({1211216, 2, 2, 2, 1, 1, 1, 1}, {2, 3}), expected},
      {petsc_object<int, double>({1211216, 2, 2, -1}, {0, 2, 0, 3}), expected},
  });
  expect_refusals({
      {usual.substr(0, usual.size() - 3), "2 values are declared, but 13 bytes"},
      {usual + std::string(16, '\0'), "complex"},
      {vector, "found a vector"},
      {petsc_object<int, double>({1211216, 2, 2, 2, 1, 0, 1, 1}, {2, 3}), "but the rows hold 1"},
      {petsc_object<int, double>({1211216, 2, 2, 2, 1, 1, 1, 2}, {2, 3}), "byte 28: 2 is out of"},
      {petsc_object<int, double>({1211216, 2, 2, 2000000000}, {}), "more than 16 bytes can hold"},
  });
  const auto bias = read_matrix(MPI_COMM_WORLD, SampleFile(usual + vector).path(), 0).vector;
  EXPECT_THAT(all_gather(MPI_COMM_WORLD, bias), ElementsAre(7, 8));
}

// The file is longer than a block, and the slices' boundaries fall inside rows.
TEST(PetscBinary, AgreesWithMatrixMarket) {
  constexpr int rows = 400;
  Random random(1);
  std::vector<int> lengths;
  std::vector<int> columns;
  std::vector<double> values;
  std::string text;
  for (int row = 0; row < rows; ++row) {
    lengths.push_back(row % 3 == 0 ? 0 : random.below(rows));
    for (int column = 0; column < lengths.back(); ++column) {
      columns.push_back(column);
      values.push_back(random.below(4));
      text += fmt::format("{} {} {}\n", row + 1, column + 1, values.back());
    }
  }
  const auto stored = static_cast<int>(values.size());
  const std::string binary = petsc_object<int, double>({1211216, rows, rows, stored}, {}) +
                             petsc_object<int, double>(lengths, {}) + petsc_object(columns, values);
  text = fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n{2}", rows,
                     stored, text);
  const auto expected = fingerprint(graph_from(text, {.keep_numbering = true}).graph);
  EXPECT_EQ(fingerprint(graph_from(binary, {.keep_numbering = true}).graph), expected);
  EXPECT_EQ(fingerprint(graph_from(gzipped(binary), {.keep_numbering = true}).graph), expected);
}

TEST(GraphFormats, KeepTheirNumberingOnRequest) {
  const NamedGraph named = graph_from("4 1\n4 2 1\n", {.keep_numbering = true});
  EXPECT_THAT(replicate(named.graph).neighbours, ElementsAre(3, 1));
  EXPECT_THAT(named.names.find({"1", "4", "5", "x"}), ElementsAre(0, 3, no_node, no_node));
  EXPECT_EQ(spelled(named), "1 2-4 3");
  const NamedGraph run = graph_from("7 5\n6 7\n", {.keep_numbering = true});
  EXPECT_THAT(run.names.find({"5", "6", "7", "8"}), ElementsAre(0, 1, 2, no_node));
  EXPECT_EQ(spelled(run), "5-7 6-7");
  EXPECT_EQ(spelled(graph_from("8 5\n6 8\n", {.keep_numbering = true})), "5-8 6-8");
}

TEST(GraphFormats, CountPublishedFilesRight) {
  const char* const shared = std::getenv("FOVEA_SHARED");
  if (shared == nullptr) GTEST_SKIP() << "FOVEA_SHARED is not set";
  const std::string folder = std::string(shared) + "/data/formats/";
  const Table counts = read_table(MPI_COMM_SELF, folder + "counts.csv");
  EXPECT_GT(counts.rows(), 0);
  for (std::size_t row = 0; row < counts.rows(); ++row) {
    const std::string path = folder + std::string(counts.text(row, 0));
    const GraphFacts facts = read_graph(MPI_COMM_WORLD, path, {.slice_threshold = 0}).facts;
    EXPECT_EQ(format_name(facts.format), counts.text(row, 1)) << path;
    EXPECT_EQ(facts.directed, counts.text(row, 2) == "true") << path;
    EXPECT_EQ(facts.nodes, counts.number(row, 3)) << path;
    EXPECT_EQ(facts.edges, counts.number(row, 4)) << path;
  }
}

}  // namespace
}  // namespace fovea::samples
